package io.phaseloop.process;

import io.phaseloop.SystemException;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle.Role;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of the link between a {@link Worker} and its parent: a stream whose writes are read at
 * the other end, in order. Messages are passed as they are, not copied, so they must be immutable
 * or given away. Each direction holds at most 64 before {@code write} returns false.
 *
 * <p>A port keeps its worker alive from the first read until the parent ends its side, and while a
 * writer waits for room, which the {@link Worker} makes if nobody would. A worker with nothing else
 * to do hands over what it has written, and ends. Destroying the port lets the worker go. Each end
 * belongs to its own loop; the two talk only by tasks.
 *
 * @param <I> what is written
 * @param <O> what is read
 */
public sealed class MessagePort<I, O> extends DuplexStream<I, O> permits Worker {
  /** How many messages may be sent before the reader has acknowledged them. */
  private static final int WINDOW = 32;

  final Engine loop = Engine.require("A message port");
  private final KeepAliveHandle keepAlive =
      new KeepAliveHandle(loop, Role.WAIT, "wait for the parent, at the worker's port", () -> {});
  private @Nullable MessagePort<O, I> peer;

  /**
   * Messages that came before the first read. They are not pushed, since that would start the
   * stream as if it had a reader.
   */
  private final List<O> unread = new ArrayList<>();

  final UnreadMessages backlog = new UnreadMessages();

  /**
   * How many more messages this end may send, and how many it has received and not yet
   * acknowledged.
   */
  private int credit = WINDOW;

  private int owed;

  /** The write that waits for credit. */
  private @Nullable I waiting;

  private @Nullable Callback written;
  private @Nullable Throwable peerError;

  /** Whether the worker is idle, and has a writer that will go on once the waiting write is out. */
  private boolean awaitsRoom;

  /** Whether writes are sent even without credit. */
  private boolean handingOver;

  private boolean reading;
  private boolean peerEnded;
  private boolean peerClosed;

  MessagePort() {
    super(HighWaterMark.objects(), HighWaterMark.objects());
  }

  final void connect(@Nullable MessagePort<O, I> other) {
    peer = other;
  }

  @Override
  protected final void doWrite(I message, Callback done) {
    waiting = message;
    written = done;
    send();
  }

  @Override
  protected final void doFinal(Callback done) {
    tellPeer(MessagePort::endArrived);
    done.done();
  }

  @Override
  protected final void doRead() {
    backlog.clear();
    if (!reading) {
      reading = true;
      updateKeepAlive();
      unread.forEach(this::push);
      unread.clear();
      if (peerEnded) {
        endArrived();
      }
    }
    acknowledge();
  }

  @Override
  protected final void afterEnd() {
    closeIfPeerHas();
  }

  @Override
  protected final void doDestroy(@Nullable Throwable error, Callback done) {
    keepAlive.release();
    waiting = null;
    cutOffWrite(written);
    release(error, done);
  }

  /**
   * Called when the worker has nothing else to do. If no more will be written, the buffered
   * messages are sent regardless of credit, since they take the same memory at either end, and the
   * worker can exit. Otherwise it stays alive and waits for room.
   */
  final void workerIsIdle() {
    if (written == null || isDestroyed()) {
      return;
    }
    awaitsRoom = hasWaitingWriter();
    handingOver = !awaitsRoom;
    send();
    handingOver = false;
    if (awaitsRoom) {
      tellPeer(other -> other.setWriterStalled(other.owed >= WINDOW));
    }
  }

  /** Says whether the peer has nothing to do but wait for this end to be read. */
  void setWriterStalled(boolean stalled) {}

  final boolean hasBeenRead() {
    return reading;
  }

  /** The part of destroying that differs between the two ends. */
  void release(@Nullable Throwable error, Callback done) {
    tellPeer(other -> other.closeArrived(error));
    done.done();
  }

  /** Whether waiting for the peer keeps this end's loop alive. */
  boolean holdsLoop() {
    return true;
  }

  /** The peer will neither read nor write again. An error follows the messages before it. */
  final void closeArrived(@Nullable Throwable error) {
    peerClosed = true;
    if (peerError == null) {
      peerError = error;
    } else if (error != null) {
      Throwables.suppress(peerError, error);
    }
    endArrived();
    if (isReadableEnded() || (!reading && (peerError != null || written != null))) {
      closeIfPeerHas();
    } else if (unread.isEmpty() && readableLength() == 0) {
      read(0); // With nothing to read, the end need not wait for a reader.
    }
  }

  final boolean hasPeerFailed() {
    return peerError != null;
  }

  final void closeIfPeerHas() {
    if (peerError != null) {
      destroy(peerError);
    } else if (peerClosed && written != null) {
      destroy(SystemException.of("EPIPE", "the other end of the port has closed", "write", null));
    } else if (peerClosed) {
      end();
    }
  }

  private void send() {
    I message = waiting;
    Callback done = written;
    if (peerClosed && !reading) {
      closeIfPeerHas();
    } else if (message != null && done != null && (credit > 0 || handingOver) && !peerClosed) {
      awaitsRoom = false;
      credit--;
      waiting = null;
      written = null;
      tellPeer(other -> other.messageArrived(message));
      done.done();
    }
    updateKeepAlive();
  }

  private void messageArrived(O message) {
    owed++;
    if (!reading) {
      unread.add(message);
      backlog.add(message);
    } else if (push(message)) {
      acknowledge();
    } else {
      backlog.add(message);
    }
  }

  private void endArrived() {
    peerEnded = true;
    updateKeepAlive();
    if (reading && peerError != null) {
      pushError(peerError);
    } else if (reading) {
      pushEnd();
    }
  }

  /**
   * Acknowledges the messages that have arrived, half a window at a time, which gives the peer
   * credit.
   */
  final void acknowledge() {
    if (owed >= WINDOW / 2) {
      int amount = owed;
      owed = 0;
      setWriterStalled(false);
      tellPeer(other -> other.creditArrived(amount));
    }
  }

  private void creditArrived(int amount) {
    credit += amount;
    send();
  }

  private void updateKeepAlive() {
    if (holdsLoop()
        && !isDestroyed()
        && ((awaitsRoom && written != null) || (reading && !peerEnded))) {
      keepAlive.open();
    } else {
      keepAlive.release();
    }
  }

  private void tellPeer(Consumer<MessagePort<O, I>> news) {
    MessagePort<O, I> other = peer;
    if (other != null) {
      other.loop.tryExecute(() -> news.accept(other));
    }
  }
}
