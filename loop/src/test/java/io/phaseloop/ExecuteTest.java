package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.awaitParked;
import static io.phaseloop.testing.Loops.runOnNewThread;
import static io.phaseloop.testing.Loops.tell;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExecuteTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private final List<String> trace = new ArrayList<>();

  @Test
  void taskIsAMacrotaskAndNeverRunsInsideTheCall() {
    Loop.run(
        loop -> {
          loop.execute(() -> trace.add("task"));
          loop.queueMicrotask(() -> trace.add("microtask"));
          trace.add("caller");
        });
    assertThat(trace).containsExactly("caller", "microtask", "task");
  }

  @Test
  void tasksAreOneQueueWhicheverThreadSubmits() {
    List<Integer> order = new ArrayList<>();
    Random random = new Random(1);
    int[] submitted = {0};
    try (Loop other = Loop.start("other")) {
      Loop.run(
          loop ->
              loop.execute(
                  new Runnable() {
                    @Override
                    public void run() {
                      for (int i = random.nextInt(4); i > 0; i--) {
                        int number = submitted[0]++;
                        Runnable submit = () -> loop.execute(() -> order.add(number));
                        if (random.nextBoolean()) {
                          submit.run();
                        } else {
                          tell(other, submit);
                        }
                      }
                      if (submitted[0] < 3_000) {
                        loop.execute(this);
                      }
                    }
                  }));
    }
    assertThat(order).hasSize(submitted[0]).isSorted();
  }

  @Test
  void tasksOfManyThreadsAllRunEachInItsOwnOrder() {
    int[] next = new int[4];
    int[] outOfTurn = {0};
    try (Loop loop = Loop.start("busy")) {
      IntStream.range(0, next.length)
          .mapToObj(
              producer ->
                  runOnNewThread(
                      "producer",
                      () -> {
                        for (int i = 0; i < 100_000; i++) {
                          int number = i;
                          loop.execute(() -> outOfTurn[0] += next[producer]++ == number ? 0 : 1);
                        }
                      }))
          .toList()
          .forEach(CompletableFuture::join);
    }
    assertThat(next).containsOnly(100_000);
    assertThat(outOfTurn[0]).isZero();
  }

  @Test
  void taskThatResubmitsItselfSharesIterationsWithoutOwningOne() {
    int[] runs = {0};
    int[] iterations = {0};
    Loop.run(
        loop -> {
          loop.onPrepare(() -> iterations[0]++).unref();
          loop.execute(
              new Runnable() {
                @Override
                public void run() {
                  runs[0]++;
                  if (iterations[0] < 100) {
                    loop.execute(this);
                  }
                }
              });
        });
    assertThat(iterations[0]).isEqualTo(100);
    assertThat(runs[0]).isGreaterThan(1_000);
  }

  @EachTransport
  void floodOfTasksStarvesNeitherSocketsNorTimers(Transport transport) throws IOException {
    AtomicBoolean flooding = new AtomicBoolean(true);
    Semaphore room = new Semaphore(10_000);
    try (Loop loop = Loopback.start(transport);
        Socket client = Loopback.connect(Loopback.listen(loop, Loopback::echo))) {
      loop.execute(
          new Runnable() {
            @Override
            public void run() {
              if (flooding.get()) {
                loop.execute(this);
              }
            }
          });
      Runnable producer =
          () -> {
            while (flooding.get()) {
              room.acquireUninterruptibly();
              loop.execute(room::release);
            }
          };
      var producers = List.of(runOnNewThread("one", producer), runOnNewThread("two", producer));
      try {
        var timer = loop.call(() -> loop.delay(ofMillis(10)));
        for (int i = 0; i < 100; i++) {
          assertThat(Loopback.exchange(client, i)).isEqualTo(i);
        }
        timer.join();
      } finally {
        flooding.set(false);
        producers.forEach(CompletableFuture::join);
      }
    }
  }

  @EachTransport
  void idleLoopWithAChannelWakesForEveryTask(Transport transport) throws InterruptedException {
    try (Loop loop = Loopback.start(transport)) {
      Loopback.addIdleChannel(loop);
      assertWakesForEveryTask(loop);
    }
  }

  @Test
  void parkedLoopWakesForEveryTask() throws InterruptedException {
    try (Loop loop = Loop.start("parked")) {
      assertWakesForEveryTask(loop);
    }
  }

  private static void assertWakesForEveryTask(Loop loop) throws InterruptedException {
    Semaphore ran = new Semaphore(0);
    for (int i = 0; i < 100_000; i++) {
      loop.execute(ran::release);
      assertThat(ran.tryAcquire(20, SECONDS)).isTrue();
    }
  }

  @Test
  void loopGoesBackToSleepAfterABurstOfRoundTrips() {
    try (Loop loop = Loop.start("burst")) {
      Thread thread = ask(loop, Thread::currentThread);
      for (int i = 0; i < 5_000; i++) {
        tell(loop, () -> {});
      }
      awaitParked(thread);
      assertThat(thread.getState()).isEqualTo(Thread.State.WAITING);
    }
  }

  @Test
  void interruptReachesNoLaterCallbackAndIsGivenBackToTheCaller() {
    Loop.run(
        loop -> {
          loop.execute(() -> Thread.currentThread().interrupt());
          loop.execute(() -> trace.add("interrupted " + Thread.currentThread().isInterrupted()));
        });
    assertThat(Thread.interrupted()).isTrue();
    assertThat(trace).containsExactly("interrupted false");
  }

  @Test
  void warmExecuteAllocatesNothing() {
    assertThat(bytesForAMillion(loop -> loop::execute)).isLessThan(20_000);
  }

  @Test
  void warmNextTickAllocatesNothing() {
    assertThat(bytesForAMillion(loop -> loop::nextTick)).isLessThan(20_000);
  }

  /** The JVM may allocate a little by itself, but one object a call would be 16 MB. */
  private static long bytesForAMillion(Function<Loop, Consumer<Runnable>> queueOf) {
    long[] bytes = {Long.MAX_VALUE};
    Loop.run(
        loop -> {
          Consumer<Runnable> queue = queueOf.apply(loop);
          queue.accept(
              new Runnable() {
                private int runs;
                private long warmBytes;

                @Override
                public void run() {
                  if (++runs == 200_000) {
                    warmBytes = THREADS.getCurrentThreadAllocatedBytes();
                  }
                  if (runs < 1_200_000) {
                    queue.accept(this);
                  } else {
                    bytes[0] = THREADS.getCurrentThreadAllocatedBytes() - warmBytes;
                  }
                }
              });
        });
    return bytes[0];
  }
}
