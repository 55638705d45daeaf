package io.phaseloop.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.Loop;
import io.phaseloop.WorkerPool;
import io.phaseloop.testing.ChildJvm;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private final Setting<Boolean> trial = new Setting<>("phaseloop.just-a-try", "no", Values::flag);

  @ParameterizedTest
  @ValueSource(strings = {"just-a-try", "justATry", "just_a_try", "justatry"})
  void systemPropertyHasBootsSpellings(String spelling) {
    String property = "phaseloop." + spelling;
    try {
      System.setProperty(property, " ");
      assertThat(trial.get()).isFalse();
      System.setProperty(property, " On");
      assertThat(trial.get()).isTrue();
      System.setProperty(property, "maybe");
      assertThatIllegalArgumentException()
          .isThrownBy(trial::get)
          .withMessage(property + " must be true or false, not \"maybe\"");
    } finally {
      System.clearProperty(property);
    }
  }

  @Test
  void latestOverrideWinsAndAnyMayBeUndone() {
    Runnable first = Setting.override(Map.of(trial.name(), "true"));
    Runnable second = Setting.override(Map.of(trial.name(), "false"));
    Runnable third = Setting.override(Map.of(trial.name(), "true"));
    first.run();
    assertThat(trial.get()).isTrue();
    third.run();
    assertThat(trial.get()).isFalse();
    second.run();
  }

  @ParameterizedTest
  @CsvSource({
    "200ms, PT0.2S",
    "' 2 S ', PT2S",
    "250, PT0.25S",
    "0.5s, PT0.5S",
    "10m, PT10M",
    "1d, PT24H",
    "5000us, PT0.005S",
    "+2000000ns, PT0.002S",
    "PT0.2S, PT0.2S",
    "pt1m, PT1M",
    "Off,",
    "false,",
    "0,",
    "0s,"
  })
  void readsTheStallLimitAsPeopleTypeIt(String text, Duration limit) {
    assertThat(Settings.STALL_LIMIT.parse(text).orElse(null)).isEqualTo(limit);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-1s", "PT-1S", "5us", "2 weeks", "true"})
  void refusesALimitThatIsNone(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.STALL_LIMIT.parse(text))
        .withMessageContainingAll("phaseloop.stall-limit must be off, or", '"' + text + '"');
  }

  @Test
  void namesTheChoicesAndTheRange() {
    assertThat(Settings.TRANSPORT.parse("IO-URING")).contains("io_uring");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.TRANSPORT.parse("iocp"))
        .withMessageContaining("one of epoll, kqueue, io_uring, nio");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.POOL_SIZE.parse("0"))
        .withMessageContaining("from 1 to 1024");
  }

  @Test
  void loopsAndPoolsFollowThem() throws Exception {
    assertThat(
            ChildJvm.run(Program.class, "-Dphaseloop.transport=nio", "-Dphaseloop.poolSize=7")
                .output())
        .contains("NIO with 7");
  }

  static final class Program {
    public static void main(String[] args) {
      Loop.run(
          loop ->
              System.out.println(
                  loop.transport() + " with " + WorkerPool.shared().files().maxThreads()));
    }
  }
}
