package io.phaseloop.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.testing.LogCapture;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("io.phaseloop.Promise#isAsyncSupported")
class AwaitMonitoringTest {
  private static final class Body implements ThrowingSupplier<Void> {
    @Override
    public Void get() throws Exception {
      Loop.current().immediate().await();
      return Loop.current().immediate().await();
    }
  }

  @Test
  void timelineNamesEachResumptionAfterTheBody() throws IOException {
    try (Loop loop = Loop.start("api")) {
      TimelineRecorder recorder = TimelineRecorder.start(loop);
      loop.call(() -> Promise.async(new Body())).join();
      StringBuilder trace = new StringBuilder();
      recorder.stop().writeChromeTrace(trace);

      assertThat(trace.toString().lines().filter(line -> line.contains(Body.class.getName())))
          .hasSize(2)
          .allMatch(line -> line.contains("microtask"));
    }
  }

  @Test
  void watchdogNamesTheFunctionThatBlocksAfterAnAwait() {
    try (LogCapture log = new LogCapture();
        Loop loop = Loop.builder().stallLimit(Duration.ofMillis(300)).start("api")) {
      assertThat(loop.call(() -> waitForWarning(log)).join())
          .contains("blocked", "AwaitMonitoringTest.waitForWarning(AwaitMonitoringTest.java:");
    }
  }

  private static Promise<String> waitForWarning(LogCapture log) {
    return Promise.async(
        () -> {
          Loop.current().immediate().await();
          return log.await(record -> record.getMessage().contains("waitForWarning")).getMessage();
        });
  }
}
