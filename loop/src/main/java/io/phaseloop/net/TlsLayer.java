package io.phaseloop.net;

import static io.netty.handler.codec.ByteToMessageDecoder.COMPOSITE_CUMULATOR;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.phaseloop.SystemException;
import io.phaseloop.Timer;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.net.internal.tls.BoringCodec;
import io.phaseloop.net.internal.tls.BoringConnection;
import io.phaseloop.net.internal.tls.BoringServer;
import io.phaseloop.net.internal.tls.ClientHello;
import io.phaseloop.net.internal.tls.FirstRecordReader;
import io.phaseloop.net.internal.tls.JdkCodec;
import io.phaseloop.net.internal.tls.TlsCodec;
import io.phaseloop.net.internal.tls.TlsErrors;
import io.phaseloop.net.internal.tls.TlsTasks;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sees a socket's handshake through, and then shows the handlers above it what a {@link ReadGate}
 * shows them on a plain socket: one buffer for each {@code read()}, and the peer's end as one
 * {@link ChannelInputShutdownEvent}, whether that was close_notify or, as Node allows, a bare FIN.
 * The loop's thread owns it.
 *
 * <p>The pipeline is the gate, {@link TlsTasks}, a {@link TlsCodec}, this, and then the {@link
 * SocketTransport}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The caller has the promise.
final class TlsLayer extends ChannelDuplexHandler {
  private final Engine engine;
  private final Socket socket;
  private final TlsOptions options;
  private final TlsTasks tasks;

  private @Nullable ChannelHandlerContext context;
  private @Nullable TlsCodec codec;
  private @Nullable Timer deadline;

  /** Null until the handshake is done. */
  private @Nullable TlsSession session;

  /** What has been decrypted, and not yet asked for or not yet complete. */
  private ByteBuf held = Unpooled.EMPTY_BUFFER;

  private Runnable onSecure = () -> {};
  private boolean wanted;
  private boolean ended;
  private boolean endAnnounced;
  private boolean failed;

  TlsLayer(Engine engine, Socket socket, TlsOptions options) {
    this.engine = engine;
    this.socket = socket;
    this.options = options;
    this.tasks = new TlsTasks(engine, () -> !ended && (wanted || session == null), this::fail);
  }

  /** Shakes hands as the client of this address, or with none as a server, and then calls back. */
  void start(@Nullable SocketAddress server, Runnable secured) {
    onSecure = secured;
    Duration limit = options.values.handshakeTimeout;
    if (!limit.isZero()) {
      deadline = Engines.loopOf(engine).setTimeout(() -> timeOut(limit), limit).unref();
    }
    BoringServer boring = server == null ? options.boringServer() : null;
    if (boring != null) {
      addBelow("tls-hello", new FirstRecordReader(received -> chooseEngine(boring, received)));
    } else {
      int port = server instanceof InetSocketAddress inet ? inet.getPort() : 0;
      useJdk(server == null ? null : nameOf(server), port, new byte[0]);
    }
  }

  /** BoringSSL reads plain text from native memory. The JDK's ciphers are fastest on arrays. */
  boolean prefersDirectBuffers() {
    return codec instanceof BoringCodec;
  }

  @Nullable TlsSession session() {
    return session;
  }

  /** Whether the peer has sent all that it will. */
  boolean hasEnded() {
    return ended;
  }

  /** Sends close_notify. */
  ChannelFuture endOutput() {
    return requireNonNull(codec).closeOutbound();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext added) {
    context = added;
    added.pipeline().addBefore(added.name(), "tls-tasks", tasks);
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    stopDeadline();
    take().release();
  }

  @Override
  public void read(ChannelHandlerContext context) {
    if (!wanted && session != null) {
      wanted = true;
      if (held.isReadable() || ended) {
        engine.tryExecute(this::deliver);
      } else {
        context.read();
      }
    }
  }

  /**
   * Closes below the codec. The codec would send close_notify, which tells the peer that a cut
   * stream is whole.
   */
  @Override
  public void close(ChannelHandlerContext context, ChannelPromise closed) {
    stopDeadline();
    tasks.close(context.pipeline().context(tasks), closed);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object record) {
    held = COMPOSITE_CUMULATOR.cumulate(context.alloc(), held, (ByteBuf) record);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    deliver();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof SslHandshakeCompletionEvent handshake) {
      if (!handshake.isSuccess()) {
        fail(handshake.cause());
      } else if (session == null) {
        secure();
      }
    } else if (event instanceof SslCloseCompletionEvent close) {
      ended |= close.isSuccess();
    } else if (event instanceof ChannelInputShutdownEvent) {
      ended = true;
      if (session == null) {
        fail(new ClosedChannelException());
      }
      deliver();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    fail(error);
  }

  /** The codec closes the channel when a write of its own finds the peer gone. */
  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (socket.isDestroyed() || engine.lifecycle().isClosing()) {
      context.fireChannelInactive();
    } else if (session != null && ended && !failed) {
      // What the peer sent is whole, and stays to be read.
      deliverData();
      announceEnd();
    } else {
      fail(new ClosedChannelException());
    }
  }

  private String nameOf(SocketAddress server) {
    String name = options.values.servername;
    if (name == null) {
      name = server instanceof InetSocketAddress inet ? inet.getHostString() : "localhost";
    }
    // Certificates have neither the dot of an absolute name nor the zone of an IPv6 address.
    return name.replaceFirst("\\.$|%.*", "");
  }

  private void chooseEngine(BoringServer boring, byte[] received) {
    ClientHello hello = ClientHello.parse(received);
    if (hello == null) {
      useJdk(null, 0, received);
      return;
    }
    WorkerPool.current()
        .cpu()
        .submit(
            () -> Optional.ofNullable(boring.accept(hello, received, options.values.alpnProtocols)))
        .whenSettled(
            accepted -> accepted.ifPresentOrElse(this::useBoring, () -> useJdk(null, 0, received)),
            socket::destroy);
  }

  private void useBoring(BoringConnection connection) {
    if (isOpen()) {
      install(new BoringCodec(connection)).read();
    } else {
      connection.free();
    }
  }

  /** Starts the JDK's engine, and gives it what has been read already. */
  private void useJdk(@Nullable String host, int port, byte[] received) {
    options
        .newEngine(host, port)
        .whenSettled(
            begun -> {
              if (isOpen()) {
                ChannelHandlerContext here = install(new JdkCodec(begun, tasks));
                if (begun.getUseClientMode()) {
                  here.flush();
                } else if (received.length > 0) {
                  ChannelHandlerContext below = here.pipeline().context(tasks);
                  below.fireChannelRead(Unpooled.wrappedBuffer(received)).fireChannelReadComplete();
                }
                here.read();
              }
            },
            socket::destroy);
  }

  private boolean isOpen() {
    return !socket.isDestroyed() && requireNonNull(context).channel().isActive();
  }

  private ChannelHandlerContext install(TlsCodec chosen) {
    codec = chosen;
    return addBelow("tls-codec", chosen);
  }

  /** Returns this handler's own context. */
  private ChannelHandlerContext addBelow(String name, ChannelHandler handler) {
    ChannelHandlerContext here = requireNonNull(context);
    here.pipeline().addBefore(here.name(), name, handler);
    return here;
  }

  private void secure() {
    stopDeadline();
    boolean strict = options.values.credentials.rejectsUnauthorized;
    session = new TlsSession(requireNonNull(codec).negotiated(), strict);
    // The codec is still inside its read, so the program must not be called yet.
    engine.nextTick(
        () -> {
          if (!socket.isDestroyed()) {
            onSecure.run();
          }
        });
  }

  private void deliver() {
    if (wanted && held.isReadable()) {
      deliverData();
    } else if (wanted && ended && !failed) {
      announceEnd();
    }
  }

  private void deliverData() {
    if (held.isReadable()) {
      wanted = false;
      requireNonNull(context).fireChannelRead(take()).fireChannelReadComplete();
    }
  }

  private void announceEnd() {
    if (!endAnnounced) {
      endAnnounced = true;
      requireNonNull(context).fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    }
  }

  private ByteBuf take() {
    ByteBuf all = held;
    held = Unpooled.EMPTY_BUFFER;
    return all;
  }

  private void timeOut(Duration limit) {
    fail(
        TlsErrors.of(
            "ERR_TLS_HANDSHAKE_TIMEOUT", "no handshake in " + limit.toMillis() + " ms", null));
  }

  /** Tells of the first failure on the next tick, by when the codec has sent its alert. */
  private void fail(Throwable error) {
    if (failed || engine.lifecycle().isClosing()) {
      return;
    }
    failed = true;
    Throwable known = error instanceof ClosedChannelException ? error : TlsErrors.coded(error);
    Throwable coded = known instanceof ClosedChannelException ? hangUp(known) : known;
    engine.nextTick(
        () -> {
          if (wanted) {
            deliverData();
          }
          socket.broke(coded, "read");
        });
  }

  private SystemException hangUp(Throwable cause) {
    return session == null
        ? TlsErrors.of("ECONNRESET", "the peer left before the handshake was done", cause)
        : SystemException.of("ECONNRESET", "read", cause);
  }

  private void stopDeadline() {
    if (deadline != null) {
      deadline.cancel();
      deadline = null;
    }
  }
}
