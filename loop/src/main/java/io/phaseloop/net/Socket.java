package io.phaseloop.net;

import static io.phaseloop.net.Addresses.UNNAMED;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.SystemException;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.net.internal.RawConnection;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.ReadableStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A TCP or Unix connection as a duplex stream: Node's {@code net.Socket}. It belongs to its loop.
 *
 * <p>It reads until its buffer is full, and then leaves the peer's bytes in the kernel, which stops
 * the peer. Writes leave together once the callback that made them has drained, or earlier at the
 * mark. A write counts as buffered, and its callback waits, until the kernel has taken it.
 *
 * <p>A failure is a {@link SystemException} with Node's code. The error and close events come in
 * the close phase.
 */
public sealed class Socket extends DuplexStream<ByteBuffer, ByteBuffer> implements ByteSink {
  /** As much as a full read buffer and a full write buffer hold, with a chunk more in each. */
  private static final int PIPED_READ_BYTES = 256 * 1024;

  private final Engine engine;
  private final @Nullable Server server;
  private SocketOptions options;
  private SocketAddress remoteAddress;
  private @Nullable SocketAddress localAddress;

  // A client has `pending` until it has connected, and `transport` once it has a channel. During a
  // TLS handshake it has both.
  private @Nullable PendingConnection pending;
  private @Nullable SocketTransport transport;

  private @Nullable Listeners<Socket> timeoutListeners;
  private @Nullable IdleTimer idleTimer;
  private boolean referenced = true;
  private boolean endedForPeer;
  private boolean brokenByPeer;

  private Socket(
      Engine engine, SocketOptions options, @Nullable Server server, SocketAddress remoteAddress) {
    super(options.values.mark, options.values.mark);
    this.engine = engine;
    this.options = options;
    this.server = server;
    this.remoteAddress = remoteAddress;
    gatherWrites();
  }

  static Socket connect(Engine engine, SocketAddress target, SocketOptions options) {
    Socket socket = new Divertible(engine, options, null, target);
    PendingConnection pending = new PendingConnection(engine, socket, options);
    socket.pending = pending;
    if (options.values.signal != null) {
      socket.abortOn(options.values.signal);
    }
    if (!socket.isDestroyed()) {
      pending.connector.start(target);
    }
    return socket;
  }

  /** Takes a channel that is registered and gated. It reads nothing until it is asked to. */
  static Socket accepted(
      Engine engine,
      Server server,
      SocketOptions options,
      DuplexChannel channel,
      SocketAddress at) {
    boolean unix = at instanceof UnixDomainSocketAddress;
    Socket socket =
        new Divertible(engine, options, server, unix ? UNNAMED : channel.remoteAddress());
    socket.attach(channel, unix ? at : channel.localAddress());
    return socket;
  }

  /** After the socket has ended because its peer did, a write fails with {@code EPIPE}. */
  @Override
  public boolean write(ByteBuffer chunk) {
    return endedForPeer ? write(chunk, error -> {}) : super.write(chunk);
  }

  @Override
  public boolean write(ByteBuffer chunk, Callback callback) {
    if (!endedForPeer) {
      return super.write(chunk, callback);
    }
    engine.checkThread("write");
    requireNonNull(callback, "callback must not be null");
    SystemException late =
        SystemException.of("EPIPE", "the other side has ended this socket", "write", null)
            .withAddress(remoteAddress);
    brokenByPeer |= !isDestroyed();
    destroy(late);
    return super.write(chunk, refused -> callback.done(late));
  }

  /** Like {@link #destroy()}, but a TCP peer gets {@code ECONNRESET} in place of an end. */
  public void resetAndDestroy() {
    engine.checkThread("resetAndDestroy");
    if (transport != null) {
      transport.setOption(ChannelOption.SO_LINGER, 0);
    }
    destroy();
  }

  /** Listens for a client's socket having connected. Reads and writes need not wait for it. */
  public Registration onConnect(Runnable listener) {
    // Once it has connected, nothing calls the listener.
    return listen("onConnect", pending == null ? new Listeners<>() : pending.listeners, listener);
  }

  /** This socket once it has connected, or the reason why it has not. It handles that error. */
  public Promise<Socket> connected() {
    engine.checkThread("connected");
    return pending == null ? Promise.resolve(this) : pending.promise();
  }

  public boolean isConnecting() {
    return pending != null && !isDestroyed();
  }

  /**
   * Has {@link #onTimeout} called whenever nothing has been read or written for this long. Zero,
   * the default, turns that off. As in Node, the socket stays open unless a listener closes it.
   */
  public Socket setTimeout(Duration idle) {
    engine.checkThread("setTimeout");
    Ranges.checkNotNegative("idle", idle);
    stopIdleTimer();
    if (!idle.isZero() && !isDestroyed()) {
      idleTimer = new IdleTimer(Engines.loopOf(engine), idle, () -> tell(timeoutListeners));
    }
    return this;
  }

  /** Listens for the silence that {@link #setTimeout} describes. */
  public Registration onTimeout(Runnable listener) {
    engine.checkThread("onTimeout");
    timeoutListeners = timeoutListeners == null ? new Listeners<>() : timeoutListeners;
    return listen("onTimeout", timeoutListeners, listener);
  }

  /**
   * Sets whether TCP sends small writes at once, without Nagle's wait. Unlike in Node it does by
   * default, since the writes of a callback leave together anyway.
   */
  public Socket setNoDelay(boolean noDelay) {
    engine.checkThread("setNoDelay");
    options = options.noDelay(noDelay);
    if (transport != null) {
      transport.setOption(ChannelOption.TCP_NODELAY, noDelay);
    }
    return this;
  }

  /**
   * Has TCP probe a peer that has been silent for this long, at least a second, and fail the socket
   * if it does not answer. Zero turns that off. On kqueue the times are the system's.
   */
  public Socket setKeepAlive(Duration idle) {
    engine.checkThread("setKeepAlive");
    options = options.keepAlive(idle);
    if (transport != null) {
      transport.setKeepAlive(idle);
    }
    return this;
  }

  /** Makes the socket keep {@link Loop#run} alive, as it does at first. */
  public Socket ref() {
    return setReferenced("ref", true);
  }

  /** Lets {@link Loop#run} end with the socket open. It is then closed without an event. */
  public Socket unref() {
    return setReferenced("unref", false);
  }

  public boolean hasRef() {
    return referenced;
  }

  /**
   * The peer's {@link InetSocketAddress} or {@link UnixDomainSocketAddress}, also after the close.
   * Until a client has connected, it is the address that was asked for.
   */
  public SocketAddress remoteAddress() {
    return remoteAddress;
  }

  /** This end's address, or null until a client has connected. */
  public @Nullable SocketAddress localAddress() {
    return localAddress;
  }

  /** What the handshake has settled. Empty for a plain socket, and until a client has connected. */
  public Optional<TlsSession> tls() {
    return Optional.ofNullable(
        transport == null || transport.tls == null ? null : transport.tls.session());
  }

  /** How many bytes have come from the kernel. Under TLS, both counts are of plain text. */
  public long bytesRead() {
    return transport == null ? 0 : transport.bytesRead;
  }

  /** How many bytes the kernel has taken. {@link #writableLength()} has those that still wait. */
  public long bytesWritten() {
    return transport == null ? 0 : transport.bytesWritten;
  }

  @Override
  public String toString() {
    return "Socket[" + remoteAddress + "]";
  }

  @Override
  protected void doRead() {
    if (transport != null && !isDestroyed()) {
      transport.channel.read();
    }
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    doWritev(List.of(chunk), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    if (pending != null) {
      pending.holdWrite(chunks, done);
    } else {
      transport().write(chunks, lentChunk() != null, done);
    }
  }

  @Override
  protected boolean borrowsChunks() {
    return pending == null;
  }

  @Override
  protected boolean transfersSources() {
    return pending == null && transport().canSendFiles();
  }

  @Override
  protected boolean doTransfer(ReadableStream<? extends ByteBuffer> source, Callback done) {
    return pending == null && transport().transfer(source, done);
  }

  @Override
  protected void doFinal(Callback done) {
    if (pending != null) {
      pending.holdEnd(done);
    } else if (transport != null && transport.reader != null) {
      transport.reader.ending(() -> transport().shutDown(done));
    } else {
      transport().shutDown(done);
    }
  }

  @Override
  protected void afterEnd() {
    if (!options.values.allowHalfOpen && isWritable()) {
      // While a pipe still writes to this socket, ending would cut off the reply to what was just
      // read.
      onUnpipe(this::endUnlessFed);
      endUnlessFed();
    }
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    stopIdleTimer();
    if (pending != null) {
      pending.connector.stop();
    }
    if (transport != null) {
      transport.close();
    }
    if (server != null) {
      server.connectionEnded(this, error);
    }
    engine
        .callbacks()
        .addClosing(
            () -> {
              done.done();
              if (pending != null) {
                pending.failWrite();
              }
            });
  }

  /** On an accepted socket, even a listener's exception is only that connection's failure. */
  @Override
  @SuppressWarnings("ReferenceEquality") // The server has been told of this very error.
  protected void unhandledError(Throwable error) {
    if (server == null) {
      super.unhandledError(error);
    } else if (!isDestroyed()) {
      destroy(error);
    } else if (error != error()) {
      server.connectionFailed(this, error);
    }
  }

  void connected(DuplexChannel channel, SocketAddress address) {
    SocketAddress askedFor = remoteAddress;
    remoteAddress = address;
    attach(channel, address instanceof UnixDomainSocketAddress ? UNNAMED : channel.localAddress());
    transport().open(askedFor, this::opened);
  }

  private void opened() {
    PendingConnection waited = requireNonNull(pending);
    pending = null;
    waited.connector.stop();
    touch();
    tell(waited.listeners);
    waited.resume();
    // A consumer may have asked already, while there was no channel to ask.
    doRead();
  }

  /** The channel of a socket that has connected. */
  DuplexChannel channel() {
    return requireNonNull(transport).channel;
  }

  boolean allowsHalfOpen() {
    return options.values.allowHalfOpen;
  }

  SocketTransport transport() {
    return requireNonNull(transport);
  }

  /** Returns whether there is room for more. The caller keeps the buffer. */
  boolean received(ByteBuf bytes) {
    touch();
    boolean lends = canLend() && bytes.nioBufferCount() == 1;
    return lends ? lend(bytes.nioBuffer()) : push(ByteBuffer.wrap(ByteBufUtil.getBytes(bytes)));
  }

  /** Only a pipe gets large reads, since a program is promised chunks of at most 64 KiB. */
  int largeReadBytes() {
    return canLend() && isFlowing() && readableLength() == 0 ? PIPED_READ_BYTES : 0;
  }

  void peerEnded() {
    if (transport != null && transport.reader != null) {
      transport.reader.peerEnded();
      return;
    }
    pushEnd();
    // As in Node, a socket with nothing left to read ends even if nobody is reading.
    read(0);
  }

  void broke(Throwable error, String operation) {
    if (isDestroyed()) {
      return;
    }
    brokenByPeer = !(error instanceof Error);
    if (!brokenByPeer) {
      destroy(error);
    } else if (transport != null && transport.reader != null && transport.reader.isFinished()) {
      destroy();
    } else {
      destroy(Addresses.coded(error, operation, remoteAddress));
    }
  }

  /** The channel has closed. If this socket did not ask for that, the loop is ending. */
  void closedByLoop() {
    if (referenced || !engine.lifecycle().isClosing()) {
      destroy();
    }
  }

  void touch() {
    if (idleTimer != null) {
      idleTimer.touch();
    }
  }

  /** Whether {@link #error()} is the network's doing, and so no fault of the program. */
  boolean isBrokenByPeer() {
    return brokenByPeer;
  }

  Throwable reasonForUnwritten() {
    Throwable error = error();
    return error != null
        ? error
        : SystemException.of("ECANCELED", "write").withAddress(remoteAddress);
  }

  private void attach(DuplexChannel channel, SocketAddress local) {
    localAddress = local;
    transport = new SocketTransport(engine, this, channel, options.values.tls);
    transport.attach(options);
  }

  private Socket setReferenced(String operation, boolean isReferenced) {
    engine.checkThread(operation);
    referenced = isReferenced;
    if (transport != null) {
      engine.poller().setReferenced(transport.channel, isReferenced);
    }
    if (pending != null && !isDestroyed()) {
      pending.connector.setReferenced(isReferenced);
    }
    return this;
  }

  private void endUnlessFed() {
    if (isWritable() && !isFed()) {
      end();
      endedForPeer = true;
    }
  }

  private void stopIdleTimer() {
    if (idleTimer != null) {
      idleTimer.cancel();
      idleTimer = null;
    }
  }

  private Registration listen(String operation, Listeners<Socket> listeners, Runnable listener) {
    return listeners.add(engine, operation, Listener.of(listener))::remove;
  }

  private void tell(@Nullable Listeners<Socket> listeners) {
    try {
      if (listeners != null) {
        listeners.emit(this);
      }
    } catch (Throwable thrown) {
      unhandledError(thrown);
    }
  }

  /** The class of every instance. It keeps the internal interface out of the API. */
  private static final class Divertible extends Socket implements RawConnection.Provider {
    Divertible(
        Engine engine, SocketOptions options, @Nullable Server server, SocketAddress remote) {
      super(engine, options, server, remote);
    }

    @Override
    public RawConnection takeOver(RawConnection.Reader reader) {
      return new SocketTakeover(this, reader);
    }
  }
}
