package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PhasesTest {
  @Test
  void printsEachCallbackWithItsPhase() {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();

    new Phases(new PrintStream(printed, true, UTF_8), new VirtualClock()).run();

    assertThat(printed.toString(UTF_8).lines().filter(line -> line.matches("\\d.*| +\\[.*")))
        .containsExactlyElementsOf(
            """
            1. Tick, promise, timeout and immediate, from main
               [main]   end of main
               [main]   tick
               [main]   promise
               [timers] timeout
               [check]  immediate
            2. The same, inside an I/O callback
               [poll]   end of the callback
               [poll]   tick
               [poll]   promise
               [check]  immediate
               [timers] timeout
            3. A 100 ms timer behind a 95 ms read with a 10 ms callback
               [poll]   read callback starts at 95 ms
               [poll]   read callback ends at 105 ms
               [timers] 100 ms timer fires at 105 ms
            4. Recursive ticks
               [main]   tick 1
               [main]   tick 2
               [main]   tick 3
               [timers] timeout
            5. Recursive immediates
               [check]  immediate 1
               [timers] timeout
               [check]  immediate 2
               [check]  immediate 3
            """
                .lines()
                .toList());
  }

  @Test
  void drawsThePictureOrSaysWhyNot(@TempDir Path directory) {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(printed, true, UTF_8);
    Phases demo = new Phases(out, new VirtualClock());
    Path file = directory.resolve("picture.svg");

    assertThat(demo.run(List.of(file.toString()), out)).isZero();
    assertThat(file).content(UTF_8).contains("Pool threads", "phaseloop-files-");
    assertThat(demo.run(List.of(directory.toString()), out)).isOne();
    assertThat(printed.toString(UTF_8)).contains("demo: cannot write " + directory);
  }

  private static final class VirtualClock implements Phases.Clock {
    private final AtomicLong nanos = new AtomicLong();

    @Override
    public long nanoTime() {
      return nanos.get();
    }

    @Override
    public void spend(long millis) {
      nanos.addAndGet(MILLISECONDS.toNanos(millis));
    }
  }
}
