package io.phaseloop.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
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
    CompletableFuture<String> warning = new CompletableFuture<>();
    Logger log = Logger.getLogger("io.phaseloop");
    Handler capture =
        new Handler() {
          @Override
          public void publish(LogRecord record) {
            if (record.getMessage().contains("waitForWarning")) {
              warning.complete(record.getMessage());
            }
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        };
    log.addHandler(capture);
    try (Loop loop = Loop.builder().stallLimit(Duration.ofMillis(300)).start("api")) {
      assertThat(loop.call(() -> waitForWarning(warning)).join())
          .contains("blocked", "AwaitMonitoringTest.waitForWarning(AwaitMonitoringTest.java:");
    } finally {
      log.removeHandler(capture);
    }
  }

  private static Promise<String> waitForWarning(CompletableFuture<String> warning) {
    return Promise.async(
        () -> {
          Loop.current().immediate().await();
          return warning.join();
        });
  }
}
