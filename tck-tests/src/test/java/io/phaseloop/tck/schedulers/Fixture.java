package io.phaseloop.tck.schedulers;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.LoopGroup;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import reactor.core.Disposable;

/** What one test has set up, undone in reverse. No error may have reached one of its loops. */
final class Fixture implements AutoCloseable {
  private final Deque<Disposable> kept = new ArrayDeque<>();
  private final List<Throwable> uncaught = new CopyOnWriteArrayList<>();

  <T extends Disposable> T keep(T disposable) {
    kept.push(disposable);
    return disposable;
  }

  LoopBuilder builder() {
    return Loop.builder().errorHandler(uncaught::add);
  }

  Loop loop() {
    return closeLater(builder().start("own"));
  }

  Loop closeLater(Loop loop) {
    kept.push(loop::close);
    return loop;
  }

  LoopGroup group(int size) {
    LoopGroup loops = builder().startGroup("member", size);
    kept.push(loops::close);
    return loops;
  }

  /** Collects what reaches the library's error hook. */
  BlockingQueue<Throwable> errors(Library library) {
    BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();
    keep(library.onError(errors::add));
    return errors;
  }

  /** Returns once a task occupies the thread, which it does until the result is disposed. */
  Disposable occupy(Tasks tasks) {
    CountDownLatch started = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    tasks.now(
        () -> {
          started.countDown();
          Waits.uninterruptibly(release);
        });
    Waits.until(started);
    return keep(release::countDown);
  }

  @Override
  public void close() {
    kept.forEach(Disposable::dispose);
    assertThat(uncaught).as("errors that escaped to a loop").isEmpty();
  }
}
