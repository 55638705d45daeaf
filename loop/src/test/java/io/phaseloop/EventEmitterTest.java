package io.phaseloop;

import static io.phaseloop.testing.Loops.survivors;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class EventEmitterTest {
  private static final Event<String> DATA = Event.named("data");
  private static final Event<Void> END = Event.named("end");

  private final EventEmitter emitter = new EventEmitter();
  private final List<String> trace = new ArrayList<>();

  private Consumer<Object> log(String label) {
    return value -> trace.add(label + ":" + value);
  }

  @Test
  void listenersRunInOrderInsideEmitWithNoLoop() {
    emitter.on(DATA, log("a"));
    emitter.once(DATA, log("b"));
    emitter.on(Event.named("data"), log("another event of that name"));

    assertThat(emitter.emit(DATA, "1")).isTrue();
    assertThat(emitter.emit(DATA, "2")).isTrue();
    assertThat(emitter.emit(END)).isFalse();
    assertThat(trace).containsExactly("a:1", "b:1", "a:2");
  }

  @Test
  void offRemovesTheLatestAdditionAndARegistrationItsOwn() {
    Consumer<Object> repeated = log("repeated");
    Registration first = emitter.on(DATA, repeated);
    emitter.on(DATA, log("between"));
    emitter.on(DATA, repeated);
    emitter.on(DATA, log("last"));
    emitter.once(DATA, repeated);

    emitter.off(DATA, repeated);
    first.remove();
    first.remove();
    emitter.emit(DATA, "x");

    assertThat(trace).containsExactly("between:x", "repeated:x", "last:x");
    assertThat(emitter.listenerCount(DATA)).isEqualTo(3);
  }

  @Test
  void changesDuringEmitCountFromTheNext() {
    emitter.on(
        DATA,
        value -> {
          emitter.removeAllListeners(DATA);
          emitter.on(DATA, log("added"));
        });
    emitter.on(DATA, log("removed"));
    emitter.emit(DATA, "1");
    emitter.emit(DATA, "2");
    assertThat(trace).containsExactly("removed:1", "added:2");
  }

  @Test
  void listenerThatThrowsSkipsTheRest() {
    emitter.once(
        END,
        none -> {
          throw new IllegalStateException("boom");
        });
    emitter.once(END, log("later"));
    assertThatIllegalStateException().isThrownBy(() -> emitter.emit(END)).withMessage("boom");
    assertThat(trace).isEmpty();
    assertThat(emitter.listenerCount(END)).isEqualTo(1);
  }

  @Test
  void eventWithNoListenerLeftIsForgotten() {
    Consumer<Object> listener = log("reply");
    List<Consumer<Event<String>>> uses =
        List.of(
            event -> emitter.emit(event, "unheard"),
            emitter::listenerCount,
            event -> emitter.on(event, listener).remove(),
            event -> {
              emitter.once(event, listener);
              emitter.emit(event, "heard");
            },
            event -> {
              emitter.on(event, listener);
              emitter.off(event, listener);
            },
            event -> {
              emitter.on(event, listener);
              emitter.removeAllListeners(event);
            });
    List<WeakReference<?>> events =
        uses.stream()
            .<WeakReference<?>>map(
                use -> {
                  Event<String> event = Event.named("reply");
                  use.accept(event);
                  return new WeakReference<>(event);
                })
            .toList();
    assertThat(survivors(events, emitter)).isZero();
  }

  @Test
  void spentRegistrationLeavesLaterListenersAlone() {
    Registration spent = emitter.once(DATA, log("a"));
    emitter.emit(DATA, "1");
    emitter.on(DATA, log("b"));
    spent.remove();
    emitter.emit(DATA, "2");
    assertThat(trace).containsExactly("a:1", "b:2");
  }

  @Test
  void errorWithNoListenerIsThrown() {
    RuntimeException unchecked = new RuntimeException();
    IOException checked = new IOException();
    assertThatThrownBy(() -> emitter.emit(Event.ERROR, unchecked)).isSameAs(unchecked);
    assertThatThrownBy(() -> emitter.emit(Event.ERROR, checked)).cause().isSameAs(checked);
    emitter.on(Event.ERROR, log("error"));
    assertThat(emitter.emit(Event.ERROR, checked)).isTrue();
  }
}
