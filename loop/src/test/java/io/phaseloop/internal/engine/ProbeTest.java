package io.phaseloop.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Phase;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ProbeTest {
  private static class Diary extends Probe {
    final List<String> events = new CopyOnWriteArrayList<>();
    final List<Object> callbacks = new CopyOnWriteArrayList<>();
    final CompletableFuture<Void> slept = new CompletableFuture<>();

    Diary(boolean followsDrain) {
      super(followsDrain);
    }

    @Override
    protected void phase(int stage) {
      events.add(List.of(Phase.values()).get(stage).name());
    }

    @Override
    protected void sleep() {
      events.add("sleep");
      slept.complete(null);
    }

    @Override
    protected void wake() {
      events.add("wake");
    }

    @Override
    protected void begin(Kind kind, Object callback) {
      events.add("<" + kind);
      callbacks.add(callback);
    }

    @Override
    protected void end(Kind kind) {
      events.add(kind + ">");
    }
  }

  @Test
  void reportsPhasesAndEveryKindOfCallbackInOrder() {
    Diary all = new Diary(true);
    Diary coarse = new Diary(false);
    VirtualClock clock = new VirtualClock();
    Runnable tick = () -> {};
    Loop.builder()
        .clock(clock)
        .errorHandler(error -> {})
        .run(
            loop -> {
              Loops.engine(loop).probes().attach(all);
              Loops.engine(loop).probes().attach(coarse);
              loop.nextTick(tick);
              loop.setTimeout(() -> Promise.resolve(1).then(n -> n).then(n -> n), Duration.ZERO);
              clock.advance(Duration.ofMillis(1));
              loop.execute(() -> Loops.engine(loop).drain().addLast(() -> {}));
              loop.setImmediate(
                  () -> {
                    throw new IllegalStateException();
                  });
            });
    assertThat(String.join(" ", all.events))
        .startsWith(
            "MAIN <TICK TICK> TIMERS <CALLBACK CALLBACK> <MICROTASK MICROTASK> <MICROTASK"
                + " MICROTASK> POLL <TASK TASK> <FLUSH FLUSH> CHECK <CALLBACK CALLBACK>"
                + " BEFORE_EXIT");
    assertThat(all.callbacks.get(0)).isSameAs(tick);
    assertThat(String.join(" ", coarse.events))
        .startsWith("TIMERS <CALLBACK CALLBACK> POLL <TASK TASK> CHECK <CALLBACK CALLBACK>");
  }

  @EachTransport
  void isSwitchedOnARunningLoopFromAnotherThread(Transport transport) throws IOException {
    Diary diary = new Diary(true);
    try (Loop loop = Loopback.start(transport);
        Socket client = Loopback.connect(Loopback.listen(loop, Loopback::echo))) {
      Loopback.exchange(client, 1);
      CompletableFuture<Void> release = Loops.hold(loop);
      Loops.engine(loop).probes().attach(diary);
      release.complete(null);
      diary.slept.join();
      Loopback.exchange(client, 2);
      Loops.tell(loop, () -> Loops.engine(loop).probes().detach(diary));
      Loops.turn(loop);
      List<String> heard = List.copyOf(diary.events);
      Loops.turn(loop);

      assertThat(diary.events).isEqualTo(heard).containsSequence("<SOCKET", "SOCKET>");
      assertThat(String.join(" ", heard)).contains("sleep wake").doesNotContain("sleep <");
      assertThat(heard.stream().filter(event -> event.startsWith("<")))
          .hasSameSizeAs(heard.stream().filter(event -> event.endsWith(">")).toList());
    }
  }
}
