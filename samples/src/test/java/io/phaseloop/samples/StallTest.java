package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class StallTest {
  @Test
  void theWarningFindsTheHiddenCallAndEachWayGivesTheSameTotal() {
    CountDownLatch found = new CountDownLatch(1);
    ByteArrayOutputStream printed =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void flush() {
            if (toString(UTF_8).contains("Stall.taxRate")) {
              found.countDown();
            }
          }
        };

    new Stall(new PrintStream(printed, true, UTF_8), found::await).run();

    String output = printed.toString(UTF_8);
    assertThat(output)
        .containsPattern("Loop \"invoices\" has been blocked .* by lambda in \\S+Stall.request")
        .containsSubsequence("Stall.taxRate", "Stall.price", "Stall.total", "Stall.serve");
    assertThat(output.lines().filter(line -> line.matches(".* 606000( +\\S+ ms){4}")))
        .extracting(line -> line.substring(0, 26).strip())
        .containsExactly("On the loop", "In the pool", "An item per setImmediate");
  }
}
