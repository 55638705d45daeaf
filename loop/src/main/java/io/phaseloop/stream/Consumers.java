package io.phaseloop.stream;

import io.phaseloop.Registration;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.util.MemberList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Who gets a readable stream's chunks: its data listeners and its outlets. The loop's thread owns
 * it. {@link ReadSide} decides when chunks flow, and extends this class to save each stream an
 * object.
 */
abstract class Consumers<T> {
  final ReadableStream<T> stream;

  private @Nullable Listeners<T> dataListeners;
  private @Nullable MemberList<Outlet<T>> outlets;

  /** The only consumer, if that is an outlet. */
  private @Nullable Outlet<T> soleOutlet;

  /** Whether the chunk being delivered has several consumers. */
  private boolean shared;

  Consumers(ReadableStream<T> stream) {
    this.stream = stream;
  }

  /** Runs when the last consumer has gone. */
  abstract void deserted();

  final Registration addListener(Consumer<? super T> listener) {
    if (dataListeners == null) {
      dataListeners =
          new Listeners<>() {
            @Override
            protected void removed() {
              consumersChanged();
            }
          };
    }
    Listener<T> added =
        dataListeners.add(
            stream.engine,
            "onData",
            chunk -> {
              if (!stream.isDestroyed()) {
                listener.accept(shared ? Chunks.view(chunk) : chunk);
              }
            });
    soleOutlet = null;
    stream.endTransfer();
    return added::remove;
  }

  final MemberList.Entry<Outlet<T>> addOutlet(Outlet<T> outlet) {
    if (outlets == null) {
      outlets = new MemberList<>();
    }
    MemberList.Entry<Outlet<T>> entry = outlets.add(outlet);
    consumersChanged();
    return entry;
  }

  final void consumersChanged() {
    stream.endTransfer();
    int count = outlets == null ? 0 : outlets.size();
    boolean listened = hasListeners();
    soleOutlet = count == 1 && !listened ? outlets().get(0) : null;
    if (count == 0 && !listened) {
      deserted();
    }
  }

  final List<Outlet<T>> outlets() {
    return outlets == null ? List.of() : outlets.snapshot();
  }

  final boolean hasOutlets() {
    return outlets != null && !outlets.isEmpty();
  }

  final boolean hasListeners() {
    return dataListeners != null && !dataListeners.isEmpty();
  }

  /** The only consumer, if that is a pipe. */
  final @Nullable Pipe<T> solePipe() {
    return soleOutlet instanceof Pipe<T> pipe ? pipe : null;
  }

  /** Offers the source to a sole outlet, and returns whether that fetches the data by itself. */
  final boolean offerTransfer() throws Exception {
    return soleOutlet != null && soleOutlet.takeOver();
  }

  final void handOut(T chunk) {
    if (soleOutlet != null) {
      soleOutlet.accept(chunk);
    } else {
      handToAll(chunk);
    }
  }

  private void handToAll(T chunk) {
    List<Outlet<T>> all = outlets();
    int consumers = all.size() + (dataListeners == null ? 0 : dataListeners.size());
    if (consumers == 0) {
      stream.discard(chunk);
      return;
    }
    shared = consumers > 1;
    if (dataListeners != null) {
      dataListeners.emit(chunk, stream.scope);
    }
    for (int i = 0; i < all.size() && !stream.isDestroyed(); i++) {
      if (all.get(i).isAttached()) {
        all.get(i).accept(Chunks.view(chunk));
      }
    }
  }
}
