package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.hold;
import static io.phaseloop.testing.Loops.onNewThread;
import static io.phaseloop.testing.Loops.tell;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.util.concurrent.ScheduledFuture;
import io.phaseloop.internal.engine.Completion;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.testing.VirtualClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored") // The counts and traces show what became of them.
class CloseTest {
  private final List<String> trace = new CopyOnWriteArrayList<>();

  @Test
  void acceptedTasksRunAndTimersAreDropped() {
    Loop loop = Loop.start("closing");
    tell(
        loop,
        () -> {
          loop.setTimeout(() -> trace.add("timer"), ofHours(1));
          loop.onBeforeExit(() -> trace.add("beforeExit"));
          loop.onExit(code -> trace.add("exit " + code));
        });
    CompletableFuture<Void> release = hold(loop);
    loop.execute(() -> loop.nextTick(() -> trace.add("tick of a task")));
    loop.asNetty().shutdownGracefully(0, 0, SECONDS);
    release.complete(null);
    loop.close();
    loop.close();

    assertThat(loop.isClosed()).isTrue();
    assertThat(trace).containsExactly("tick of a task", "exit 0");
  }

  @Test
  void closeOnTheLoopReturnsAtOnceAndNoTimerOrImmediateFollows() {
    VirtualClock clock = new VirtualClock();
    Loop.builder()
        .clock(clock)
        .run(
            loop ->
                loop.execute(
                    () -> {
                      loop.setImmediate(() -> trace.add("immediate"));
                      loop.setTimeout(() -> trace.add("timer"), ofMillis(1));
                      loop.onIdle(() -> {}).close(() -> trace.add("close callback"));
                      clock.advance(ofMillis(1));
                      loop.close();
                      trace.add("closed " + loop.isClosed());
                    }));
    assertThat(trace).containsExactly("closed false", "close callback");
  }

  @Test
  void taskThatResubmitsItselfIsRejectedInTheEnd() {
    Loop loop =
        Loop.builder()
            .errorHandler(error -> trace.add(error.getClass().getSimpleName()))
            .start("endless");
    loop.execute(
        new Runnable() {
          @Override
          public void run() {
            loop.execute(this);
          }
        });
    loop.close();
    assertThat(trace).containsExactly("RejectedExecutionException");
  }

  @Test
  void callThatIsStillWaitingFails() {
    Loop loop = Loop.start("closing");
    CompletableFuture<Void> waiting = loop.call(() -> loop.delay(ofHours(1)));
    loop.close();
    assertThatThrownBy(waiting::join)
        .cause()
        .hasMessageContaining("ended before the promise was settled");
  }

  @Test
  void openHandleAndLateJobAreToldOfTheEnd() {
    Loop loop = Loop.start("closing");
    Completion job =
        new Completion() {
          @Override
          public void run() {
            trace.add("job ran");
          }

          @Override
          protected void abandon() {
            trace.add("job abandoned");
          }
        };
    tell(
        loop,
        () -> {
          engine(loop).jobs().begin(job);
          new Handle(engine(loop)) {
            @Override
            protected void abandon() {
              trace.add("handle abandoned");
            }
          }.open();
        });
    loop.close();
    engine(loop).jobs().finish(job);
    assertThat(trace).containsExactly("handle abandoned", "job abandoned");
  }

  @Test
  void inARaceWithCloseEachTaskRunsOrIsRejected() {
    AtomicInteger ran = new AtomicInteger();
    int accepted = 0;
    for (int round = 0; round < 300; round++) {
      Loop loop = Loop.start("racing");
      CountDownLatch underWay = new CountDownLatch(2);
      Supplier<Integer> producer =
          () -> {
            underWay.countDown();
            int count = 0;
            // One instance for all, since the queue tells late tasks apart by identity.
            Runnable task = ran::incrementAndGet;
            while (count < 5_000 && accepts(() -> loop.execute(task))) {
              count++;
            }
            return count;
          };
      var producers = List.of(onNewThread("one", producer), onNewThread("two", producer));
      while (underWay.getCount() == 2) {
        Thread.onSpinWait();
      }
      loop.close();
      accepted += producers.stream().mapToInt(CompletableFuture::join).sum();
      assertThat(ran).hasValue(accepted);
    }
  }

  @Test
  void inARaceWithCloseEachNettyTimerIsRejectedOrDone() {
    for (int round = 0; round < 200; round++) {
      Loop loop = Loop.start("racing");
      List<ScheduledFuture<?>> timers = new ArrayList<>();
      loop.execute(loop::close);
      while (timers.size() < 5_000
          && accepts(() -> timers.add(loop.asNetty().schedule(() -> {}, 1, HOURS)))) {}
      loop.close();
      assertThat(timers).allMatch(ScheduledFuture::isCancelled);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void inARaceWithTheEndOfRunWorkRunsOrIsRejected(boolean asTimer) {
    AtomicReference<Loop> ending = new AtomicReference<>();
    AtomicBoolean racing = new AtomicBoolean(true);
    AtomicInteger ran = new AtomicInteger();
    Runnable task = ran::incrementAndGet;
    var producer =
        onNewThread(
            "producer",
            () -> {
              Random random = new Random(1);
              int accepted = 0;
              while (racing.get()) {
                Loop loop = ending.get() == null ? null : ending.getAndSet(null);
                if (loop != null) {
                  for (int pause = random.nextInt(8); pause > 0; pause--) {
                    Thread.onSpinWait();
                  }
                  accepted += accepts(() -> submit(loop, task, asTimer)) ? 1 : 0;
                }
              }
              return accepted;
            });
    Random random = new Random(2);
    try {
      for (int round = 0; round < 10_000; round++) {
        Loop.run(
            loop -> {
              boolean[] offered = {false};
              loop.onBeforeExit(
                  () -> {
                    if (!offered[0]) {
                      offered[0] = true;
                      ending.set(loop);
                      for (int pause = random.nextInt(16); pause > 0; pause--) {
                        Thread.onSpinWait();
                      }
                    }
                  });
            });
      }
    } finally {
      racing.set(false);
    }
    int accepted = producer.join();
    assertThat(ran).hasValue(accepted);
  }

  private static void submit(Loop loop, Runnable task, boolean asTimer) {
    if (asTimer) {
      loop.asNetty().schedule(task, 0, SECONDS);
    } else {
      loop.execute(task);
    }
  }

  private static boolean accepts(Runnable submission) {
    try {
      submission.run();
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  @Test
  void groupHandsOutItsLoopsInTurnAndClosesThemAll() {
    LoopGroup group = Loop.builder().startGroup("pool", 3);
    assertThat(
            Stream.generate(group::next)
                .limit(4)
                .map(loop -> ask(loop, () -> Thread.currentThread().getName())))
        .containsExactly("pool-1", "pool-2", "pool-3", "pool-1");
    group.close();
    assertThat(group.loops()).hasSize(3).allMatch(Loop::isClosed);
  }

  @Test
  void groupCanBeClosedFromOneOfItsLoops() {
    LoopGroup group = LoopGroup.start(2);
    group.next().execute(group::close);
    group.asNetty().terminationFuture().syncUninterruptibly();
    assertThat(group.loops()).allMatch(Loop::isClosed);
  }
}
