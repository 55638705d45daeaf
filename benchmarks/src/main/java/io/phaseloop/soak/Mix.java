package io.phaseloop.soak;

import io.phaseloop.Loop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Draws operations by weight, and starts each on one of the loops. For one thread. */
final class Mix {
  /** The work runs on one loop, and is given another, which may be the same. */
  private record Kind(String name, BiConsumer<Operation, Loop> work) {}

  private final List<Kind> kinds = new ArrayList<>();
  private final List<Loop> loops;
  private final Ledger ledger;
  private final SplittableRandom random;

  Mix(List<Loop> loops, Ledger ledger, long seed, HttpWork http, SocketWork net, PoolWork pool) {
    this.loops = loops;
    this.ledger = ledger;
    this.random = new SplittableRandom(seed);
    add(16, "HTTP download", http.onItsLoop(http::download));
    add(4, "HTTP upload", http.onItsLoop(http::upload));
    add(4, "HTTP echo", http.onItsLoop(http::echo));
    add(1, "HTTP failing handler", http.onItsLoop(http::failingHandler));
    add(4, "HTTP pipelined", net::pipelinedRequests);
    add(6, "socket echo", net::echo);
    add(3, "gzip to a file and back", pool::gzipToFileAndBack);
    addAcross(3, "Reactor pipeline", pool::reactorPipeline);
    addAcross(3, "RxJava pipeline", pool::rxPipeline);
    add(12, "pool job", pool::job);
    add(8, "timer: setTimeout", op -> TimerWork.timeout(op, Loop.current(), TimerWork::node));
    add(4, "timer: setInterval", TimerWork::interval);
    add(8, "timer: delay", TimerWork::delay);
    addAcross(8, "timer: Reactor", (op, other) -> TimerWork.timeout(op, other, TimerWork::reactor));
    addAcross(8, "timer: RxJava", (op, other) -> TimerWork.timeout(op, other, TimerWork::rx));
    addAcross(8, "timer: Netty", (op, other) -> TimerWork.timeout(op, other, TimerWork::netty));
  }

  void startOne() {
    Kind kind = kinds.get(random.nextInt(kinds.size()));
    Loop other = anyLoop();
    Operation operation = ledger.begin(kind.name, random.nextLong());
    anyLoop().execute(() -> kind.work.accept(operation, other));
  }

  private Loop anyLoop() {
    return loops.get(random.nextInt(loops.size()));
  }

  private void add(int weight, String name, Consumer<Operation> work) {
    addAcross(weight, name, (operation, other) -> work.accept(operation));
  }

  private void addAcross(int weight, String name, BiConsumer<Operation, Loop> work) {
    kinds.addAll(Collections.nCopies(weight, new Kind(name, work)));
  }
}
