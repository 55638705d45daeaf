package io.phaseloop.testing;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Takes what the library logs, until it is closed. */
public final class LogCapture extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger("io.phaseloop");
  private final List<LogRecord> records = new CopyOnWriteArrayList<>();

  public LogCapture() {
    logger.addHandler(this);
    logger.setUseParentHandlers(false);
  }

  public List<LogRecord> records() {
    return records;
  }

  /** Waits for the first record that matches, which may have come already. */
  public synchronized LogRecord await(Predicate<LogRecord> wanted) {
    try {
      while (records.stream().noneMatch(wanted)) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    return records.stream().filter(wanted).findFirst().orElseThrow();
  }

  @Override
  public synchronized void publish(LogRecord record) {
    records.add(record);
    notifyAll();
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
    logger.setUseParentHandlers(true);
  }
}
