package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;

/** Swapping the shared schedulers in and out, in both libraries. */
@ParameterizedClass
@EnumSource(Library.class)
final class InstallTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final Library library;

  InstallTest(Library library) {
    this.library = library;
  }

  @Test
  void theSharedSchedulersMoveToAsManyDaemonLoopsAsThereWereThreads() {
    int stockSize = threadsOf(library.parallel()).size();
    fixture.keep(library.install());
    Set<Thread> parallel = threadsOf(library.parallel());
    Set<Thread> single = threadsOf(library.single());
    assertThat(parallel).hasSize(stockSize).allMatch(Engine::isLoopThread);
    assertThat(parallel).allMatch(Thread::isDaemon).doesNotContainAnyElementsOf(single);
    assertThat(single).hasSize(1).allMatch(Engine::isLoopThread).allMatch(Thread::isDaemon);
  }

  @Test
  void aGroupServesParallelWhileSingleKeepsALoopOfItsOwn() {
    LoopGroup loops = fixture.group(3);
    fixture.keep(library.install(loops));
    assertThat(threadsOf(library.parallel())).isEqualTo(threadsOf(loops));
    assertThat(threadsOf(library.single()))
        .hasSize(1)
        .allMatch(Engine::isLoopThread)
        .doesNotContainAnyElementsOf(threadsOf(loops));
  }

  @Test
  void undoingRestoresTheVerySchedulers() {
    List<Tasks.Pool> before = sharedSchedulers();
    library.install().dispose();
    assertThat(sharedSchedulers()).isEqualTo(before);
    before.forEach(pool -> Waits.threadOf(pool::now));
  }

  @Test
  void nestedInstallsShareTheirLoopsWhichOnlyTheirSchedulerCloses() {
    Disposable first = fixture.keep(library.install());
    Set<Thread> parallel = threadsOf(library.parallel());
    Set<Thread> single = threadsOf(library.single());
    Loop shared = Waits.on(library.parallel()::now, Loop::current);

    assertThatIllegalStateException().isThrownBy(shared::close);
    fixture.keep(library.install());
    first.dispose();

    assertThat(threadsOf(library.parallel())).isEqualTo(parallel);
    assertThat(threadsOf(library.single())).isEqualTo(single);
  }

  @Test
  void afterTheUndoLoopsEndWhenTheyHaveNoWorkAndComeBackForMore() {
    Disposable undo = library.install();
    Tasks.Pool pool = library.parallel();
    Tasks worker = pool.worker();
    Disposable pending = worker.after(Waits.NOTHING, 1, HOURS);
    Thread home = Waits.threadOf(worker::now);
    Set<Thread> threads = threadsOf(pool);
    threads.addAll(threadsOf(library.single()));

    undo.dispose();
    threads.stream().filter(thread -> !thread.equals(home)).forEach(Waits::untilEnded);
    assertThat(Waits.threadOf(worker::now)).isSameAs(home);
    pending.dispose();
    Waits.untilEnded(home);

    Thread later = Waits.threadOf(task -> worker.after(task, 1, MILLISECONDS));
    assertThat(later).matches(Engine::isLoopThread);
    Waits.untilEnded(Waits.threadOf(pool::now));
    Waits.untilEnded(later);
  }

  @Test
  void aPipelineOutlivesTheGroupThatItWasAssembledOn() {
    LoopGroup loops = fixture.group(2);
    Disposable undo = library.install(loops);
    Publisher<Boolean> assembled = ranOnALoop();

    undo.dispose();
    loops.close();

    assertThat(Waits.all(assembled)).containsExactly(true);
  }

  @Test
  void tasksSeeTheClassLoaderOfWhoeverFirstUsedThisInstall() throws IOException {
    Thread self = Thread.currentThread();
    ClassLoader own = self.getContextClassLoader();
    fixture.keep(() -> self.setContextClassLoader(own));
    for (int deployment = 0; deployment < 2; deployment++) {
      try (URLClassLoader loader = new URLClassLoader(new URL[0], own)) {
        self.setContextClassLoader(loader);
        Disposable undo = library.install();
        for (Tasks tasks : List.of(library.parallel(), library.single())) {
          assertThat(Waits.on(tasks::now, () -> Thread.currentThread().getContextClassLoader()))
              .isSameAs(loader);
        }
        undo.dispose();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"012", "021", "102", "120", "201", "210"})
  void theLatestInstallInForceWinsWhateverTheOrderOfUndoing(String order) {
    Set<Thread> stock = threadsOf(library.parallel());
    List<Disposable> undos = new ArrayList<>();
    List<Set<Thread>> threads = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      undos.add(fixture.keep(i == 1 ? library.install() : library.install(fixture.group(1))));
      threads.add(threadsOf(library.parallel()));
    }
    assertThat(threads).doesNotHaveDuplicates().doesNotContain(stock);
    List<Set<Thread>> inForce = new ArrayList<>(threads);
    inForce.add(0, stock);
    for (int index : order.chars().map(Character::getNumericValue).toArray()) {
      assertThat(undos.get(index).isDisposed()).isFalse();
      undos.get(index).dispose();
      undos.get(index).dispose();
      assertThat(undos.get(index).isDisposed()).isTrue();
      inForce.remove(threads.get(index));
      assertThat(threadsOf(library.parallel())).isEqualTo(inForce.get(inForce.size() - 1));
    }
  }

  @Test
  void twoPlainInstallsNeedTwoUndos() {
    Disposable first = fixture.keep(library.install());
    Disposable second = fixture.keep(library.install());
    first.dispose();
    first.dispose();
    assertThat(threadsOf(library.parallel())).allMatch(Engine::isLoopThread);
    second.dispose();
    assertThat(threadsOf(library.parallel())).noneMatch(Engine::isLoopThread);
  }

  @Test
  void aPipelineKeepsItsSchedulerThroughInstallsAndUndos() {
    Publisher<Boolean> before = ranOnALoop();
    Disposable outer = fixture.keep(library.install());
    Publisher<Boolean> underOuter = ranOnALoop();
    Disposable inner = fixture.keep(library.install(fixture.group(2)));
    Publisher<Boolean> underInner = ranOnALoop();
    for (Disposable undo : List.of(inner, outer)) {
      undo.dispose();
      assertThat(Waits.all(Flux.concat(before, underOuter, underInner)))
          .containsExactly(false, true, true);
    }
  }

  @Test
  void anIntervalTicksOnAfterTheUndo() {
    Disposable undo = fixture.keep(library.install());
    CompletableFuture<Long> fifthAfter =
        Flux.from(library.interval(Duration.ofMillis(1)))
            .skipUntil(tick -> undo.isDisposed())
            .elementAt(5)
            .toFuture();
    undo.dispose();
    assertThat(Waits.valueOf(fifthAfter)).isGreaterThanOrEqualTo(5);
  }

  @Test
  void blockingWorkStaysOffTheLoopsAndOutlivesInstallAndUndo() {
    CountDownLatch undone = new CountDownLatch(1);
    CompletableFuture<Boolean> startedBefore = blockUntil(undone);
    Disposable undo = fixture.keep(library.install());
    Tasks.Pool elastic = library.elastic();
    CompletableFuture<Boolean> startedDuring = blockUntil(undone);
    assertThat(Engine.isLoopThread(Waits.threadOf(elastic::now))).isFalse();
    undo.dispose();
    undone.countDown();
    assertThat(Waits.valueOf(startedBefore)).isTrue();
    assertThat(Waits.valueOf(startedDuring)).isTrue();
    Waits.threadOf(task -> elastic.after(task, 1, MILLISECONDS));
  }

  @Test
  void aPrivatePoolKeepsThreadsOfItsOwn() {
    fixture.keep(library.install());
    assertThat(threadsOf(fixture.keep(library.stock()))).noneMatch(Engine::isLoopThread);
  }

  @Test
  void nullIsRefusedByNameAndInstallsNothing() {
    assertThatNullPointerException()
        .isThrownBy(() -> library.install(null))
        .withMessageStartingWith("loops");
    assertThatNullPointerException()
        .isThrownBy(() -> library.from((Loop) null))
        .withMessageStartingWith("loop");
    assertThat(threadsOf(library.parallel())).noneMatch(Engine::isLoopThread);
  }

  private List<Tasks.Pool> sharedSchedulers() {
    return List.of(library.parallel(), library.single(), library.elastic());
  }

  private Publisher<Boolean> ranOnALoop() {
    return Flux.from(library.timer(Duration.ofMillis(1))).map(tick -> Engine.current() != null);
  }

  /** Completes with whether the wait ended without an interrupt. */
  private CompletableFuture<Boolean> blockUntil(CountDownLatch latch) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            latch.await();
            return true;
          } catch (InterruptedException e) {
            return false;
          }
        },
        library.elastic()::now);
  }

  static Set<Thread> threadsOf(Tasks.Pool pool) {
    return Stream.generate(
            () -> {
              Tasks worker = pool.worker();
              Thread thread = Waits.threadOf(worker::now);
              worker.dispose();
              return thread;
            })
        .limit(4L * Runtime.getRuntime().availableProcessors())
        .collect(Collectors.toSet());
  }

  static Set<Thread> threadsOf(LoopGroup loops) {
    return loops.loops().stream().map(Waits::threadOf).collect(Collectors.toSet());
  }
}
