package io.phaseloop.samples.overload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

class OverloadDemoTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream out = new PrintStream(printed, true, UTF_8);
  private final OverloadDemo demo =
      new OverloadDemo(out, List.of(50, 100), Duration.ZERO, Duration.ofMillis(300));

  @TempDir Path directory;

  @Test
  void printsARowAndDrawsTwoPointsForEachLoad() throws Exception {
    Path picture = directory.resolve("picture.svg");

    assertThat(demo.run(List.of(picture.toString()), out)).isZero();

    assertThat(printed.toString(UTF_8).lines().filter(line -> line.matches(" +\\d+ .* 0%")))
        .hasSize(2);
    Document svg =
        DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(picture.toFile());
    assertThat(svg.getElementsByTagName("circle").getLength()).isEqualTo(4);
  }

  @Test
  void aFileThatCannotBeWrittenIsRefusedBeforeTheRuns() {
    assertThat(demo.run(List.of(directory.toString()), out)).isOne();

    assertThat(printed.toString(UTF_8)).startsWith("demo: cannot write " + directory);
  }
}
