package io.phaseloop.http;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpContent;
import io.phaseloop.SystemException;
import io.phaseloop.http.Connections.Wait;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.net.Socket;
import io.phaseloop.net.internal.RawConnection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One client's requests, served one after another. The loop's thread owns it.
 *
 * <p>Socket events only record what has happened and {@link #schedule} a step, which runs when no
 * tick or microtask is left. A step that has called the program schedules another, and the step
 * that finds nothing to do flushes. So a handler's ticks run before the next handler, and the
 * answers to pipelined requests leave in one write.
 */
final class Connection implements RawConnection.Reader, Runnable {
  private static final long UNSTAMPED = Long.MIN_VALUE;

  private enum State {
    OPEN,
    /** It sends what it has, and closes. */
    CLOSING,
    /**
     * It sends what it has, and waits for the client's end. Closing while the client still sends
     * would cause a reset, which could destroy the answer.
     */
    LINGERING,
    /** The socket is destroyed or upgraded. */
    GONE
  }

  final Socket socket;
  final OutputBuffer output;

  private final HttpServer server;
  private final RawConnection raw;
  private final InputBuffer input;
  private final MemberList.Entry<Connection> place;
  private final long acceptedAtPoll;

  /** Takes the failures of an upgrade's handler, as it would of any socket's. */
  private final Scope.@Nullable FailureTaker socketOwner = Scope.takerOf(Scope.current());

  private State state = State.OPEN;
  private Wait wait = Wait.HEAD;
  private long sinceNanos = UNSTAMPED;
  private @Nullable Exchange exchange;
  private @Nullable Throwable refusal;

  /** Carries out the program's {@code socket.end()}, which waits behind an ended response. */
  private @Nullable Runnable heldEnd;

  private boolean scheduled;
  private boolean peerEnded;

  Connection(HttpServer server, Socket socket) {
    this.server = server;
    this.socket = socket;
    this.raw = RawConnection.take(socket, this);
    this.input = new InputBuffer(raw.channel(), server.spareDecoder);
    this.output = new OutputBuffer(raw, this, server);
    this.place = server.open.add(this);
    this.acceptedAtPoll = server.accepted();
  }

  static SystemException aborted() {
    return SystemException.of(
        "ECONNRESET", "the connection ended before its request was answered", "read", null);
  }

  void start() {
    if (!server.options.values.timeout.isZero()) {
      socket.setTimeout(server.options.values.timeout).onTimeout(this::timedOut);
    }
    if (!server.isListening()) {
      closeIfIdle();
    }
  }

  @Override
  public void received(ByteBuf bytes) {
    if (state == State.GONE) {
      bytes.release();
      return;
    }
    input.add(bytes);
    schedule();
  }

  @Override
  public int largeReadBytes() {
    return exchange != null && exchange.request.passesBodyOn() ? input.largeReadBytes() : 0;
  }

  @Override
  public void peerEnded() {
    peerEnded = true;
    schedule();
  }

  @Override
  public boolean isFinished() {
    return hasSentAll() && refusal == null;
  }

  @Override
  public void ending(Runnable proceed) {
    if (hasSentAll()) {
      proceed.run();
    } else {
      heldEnd = proceed;
      schedule();
    }
  }

  @Override
  public void closing() {
    leave();
    output.flushNow();
    input.clear();
    abandonExchange(socket.error());
  }

  void schedule() {
    if (!scheduled) {
      scheduled = true;
      server.engine.drain().addLast(this);
    }
  }

  @Override
  public void run() {
    // The flag stays set during the step, so that the step's own writes schedule no further step.
    boolean again = false;
    try {
      again = state == State.OPEN && step();
    } catch (Refusal refused) {
      refuse(refused);
    } catch (Throwable thrown) {
      socket.destroy(thrown);
    }
    scheduled = false;
    if (again) {
      schedule();
    } else {
      restOrFail();
    }
  }

  void closeIfIdle() {
    if (state == State.OPEN && exchange == null && input.isIdle()) {
      closeAs(State.CLOSING);
    }
  }

  /** Ends the connection so that the client can tell that its response is incomplete. */
  void cut(ServerResponse response) {
    if (response.endsWithConnection()) {
      socket.resetAndDestroy();
    } else if (output.isStreaming()) {
      socket.destroy();
    } else {
      close();
      await(Wait.END);
    }
  }

  /**
   * Called by each sweep: starts the clock on a new wait, or ends a wait that is overdue.
   *
   * @param polledNanos what had arrived by this time has been read
   */
  void checkTime(long polledNanos, long nowNanos) {
    if (sinceNanos == UNSTAMPED || (wait == Wait.NEXT_REQUEST && !output.isEmpty())) {
      sinceNanos = nowNanos;
    } else if (state != State.GONE && polledNanos - sinceNanos >= server.open.limitNanos(wait)) {
      if (wait == Wait.HEAD || wait == Wait.BODY) {
        refuse(Refusal.timeout());
      } else {
        destroy();
      }
    }
  }

  /** Returns whether the program has been called, or has ticks to run. */
  private boolean step() throws Refusal {
    Exchange current = exchange;
    if (current != null) {
      if (!current.request.isComplete() && feed(current.request)) {
        return true;
      }
      if (!current.isAnswered() || !current.request.isComplete()) {
        return stepUnfinished(current);
      }
      exchange = null;
      await(Wait.NEXT_REQUEST);
      if (!current.keepsAlive() || !server.isListening()) {
        close();
      }
      if (current.request.skipIfUnread() || state != State.OPEN) {
        return true;
      }
    }
    if (heldEnd != null) {
      close();
    }
    return output.makeRoom() && state == State.OPEN && startNext();
  }

  private boolean stepUnfinished(Exchange current) {
    IncomingMessage request = current.request;
    boolean responseEnded = current.response.isWritableEnded();
    // As in Node, a client that has ended its side has left, unless the server allows half-open.
    boolean left = peerEnded && !(request.isComplete() && (responseEnded || raw.allowsHalfOpen()));
    if (left || (heldEnd != null && !current.isAnswered() && !responseEnded)) {
      cut(current.response);
      abandonExchange(null);
    } else if (current.isAnswered()
        && (heldEnd != null || (!current.keepsAlive() && !request.hasConsumer()))) {
      close();
      abandonExchange(null);
    } else if (current.isAnswered()) {
      return request.skipIfUnread();
    }
    return false;
  }

  /**
   * Passes the body to the request while that has room, and returns whether it passed any. After
   * the client's end it passes all that is buffered, to learn whether the request arrived whole.
   */
  private boolean feed(IncomingMessage request) throws Refusal {
    boolean fed = false;
    HttpContent content;
    while (!request.isComplete()
        && (request.takesMore() || peerEnded)
        && (content = input.content()) != null) {
      request.received(content);
      fed = true;
    }
    if (request.isComplete() && wait == Wait.BODY) {
      wait = Wait.RESPONSE;
    }
    return fed;
  }

  private boolean startNext() throws Refusal {
    boolean wasBegun = input.isBegun();
    RequestHead head = input.head();
    if (!wasBegun && (head != null || input.isBegun())) {
      await(Wait.HEAD);
    }
    if (head == null) {
      if (peerEnded) {
        close();
      }
      return false;
    }
    // The time for the whole request runs on from its first byte.
    wait = head.hasBody ? Wait.BODY : Wait.RESPONSE;
    Http.SocketHandler taker = server.socketHandler(head);
    if (taker == null && head.isConnect()) {
      throw Refusal.invalid(501, "the server has no handler for CONNECT");
    }
    Scope outer = server.engine.scope();
    try {
      // This enters the exchange's scope.
      Exchange started = new Exchange(server, this, head);
      if (server.sheds(acceptedAtPoll, head)) {
        exchange = started;
        started.shed(taker != null);
      } else if (taker == null) {
        exchange = started;
        started.callHandler();
      } else {
        started.answered();
        server.engine.enterScope(Scope.withTaker(server.scope, socketOwner));
        handOver(started.request, taker);
      }
    } finally {
      server.engine.enterScope(outer);
    }
    return true;
  }

  private void handOver(IncomingMessage request, Http.SocketHandler taker) {
    output.flushNow();
    if (state == State.GONE) {
      return;
    }
    leave();
    socket.setTimeout(Duration.ZERO);
    raw.giveBack(input.takeRest(), peerEnded);
    try {
      taker.handle(request, socket);
    } catch (Throwable thrown) {
      socket.destroy(thrown);
    }
  }

  private void restOrFail() {
    try {
      rest();
    } catch (OutOfMemoryError noDirectMemory) {
      socket.destroy(noDirectMemory);
    }
  }

  /**
   * Flushes, and then closes or reads on, once there is nothing more to do before the next event.
   */
  private void rest() {
    output.flush();
    if (state == State.CLOSING || state == State.LINGERING) {
      input.clear();
      if (output.isEmpty()) {
        finishClosing();
      }
    }
    if (state != State.GONE && !peerEnded) {
      input.readIfRoom();
    }
  }

  private void finishClosing() {
    Runnable shutDown = heldEnd;
    if (shutDown != null) {
      heldEnd = null;
      state = State.LINGERING;
      await(Wait.END);
      shutDown.run();
    }
    boolean lingers = state == State.LINGERING && !peerEnded;
    // A TLS socket must be ended, not destroyed: close_notify tells the client that nothing was cut
    // off.
    if (socket.isWritable() && (lingers || socket.tls().isPresent())) {
      socket.end(error -> schedule());
      await(Wait.END);
    } else if (!lingers) {
      destroy();
    }
  }

  private void refuse(Refusal refused) {
    refusal = refused.error;
    Exchange current = exchange;
    if (current == null || !(current.isAnswered() || current.response.headersSent())) {
      server.headWriter.write(
          output.buffer(), refused.status, null, new ResponseFields(), false, 0);
    }
    if (current != null && !current.isAnswered()) {
      cut(current.response);
    } else if (state == State.OPEN) {
      state = State.LINGERING;
      await(Wait.END);
      schedule();
    }
    abandonExchange(refusal);
  }

  /** A TLS client may yet send its close_notify, even if it has nothing more to ask. */
  private void close() {
    closeAs(input.isIdle() && socket.tls().isEmpty() ? State.CLOSING : State.LINGERING);
  }

  private void closeAs(State closing) {
    if (state == State.OPEN) {
      state = closing;
      await(Wait.RESPONSE);
      schedule();
    }
  }

  private boolean hasSentAll() {
    return state != State.OPEN && output.isEmpty();
  }

  private void timedOut() {
    if (state != State.GONE) {
      raw.drop(SystemException.of("ETIMEDOUT", "read"));
    }
  }

  private void destroy() {
    if (refusal != null) {
      raw.drop(refusal);
    } else {
      socket.destroy();
    }
  }

  private void abandonExchange(@Nullable Throwable error) {
    Exchange current = exchange;
    exchange = null;
    if (current != null) {
      current.abandon(error != null ? error : refusal != null ? refusal : aborted());
    }
  }

  private void leave() {
    state = State.GONE;
    place.remove();
  }

  private void await(Wait next) {
    wait = next;
    sinceNanos = UNSTAMPED;
  }
}
