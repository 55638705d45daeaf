package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PoolLanesTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  @TempDir Path directory;

  @Test
  void readsFinishWhileEveryLookupStillHangs() throws IOException {
    PoolLanes.Result result = demo(Duration.ofHours(1)).measure(PoolLanes.Load.OWN_LANES);

    assertThat(result.lookupsLeft()).isEqualTo(PoolLanes.LOOKUPS);
  }

  @Test
  void printsARowForEachLoad() throws IOException {
    demo(Duration.ZERO).run();

    assertThat(printed.toString(UTF_8).lines().filter(line -> line.matches(".* ms .* ms +\\d+")))
        .extracting(line -> line.substring(0, 30).strip())
        .containsExactly(
            "Nothing else to do", "Slow work in its own lanes", "All in one queue, as in Node");
  }

  private PoolLanes demo(Duration lookupTime) throws IOException {
    Path file = Files.writeString(directory.resolve("small"), "text");
    return new PoolLanes(new PrintStream(printed, true, UTF_8), file, lookupTime);
  }
}
