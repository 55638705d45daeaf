package io.phaseloop.net;

import static java.util.Objects.requireNonNullElse;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.WorkerPool;
import java.nio.channels.ClosedChannelException;
import javax.net.ssl.SSLEngine;

/** Our keys, trust and error codes, in a pipeline that is not a {@link Socket}'s. */
final class ClientTls {
  private ClientTls() {}

  static Promise<Void> secure(
      Channel channel, String before, TlsOptions options, String host, int port) {
    String name = requireNonNullElse(options.values.servername, host).replaceFirst("\\.$", "");
    return options.newEngine(name, port).thenCompose(engine -> shakeHands(channel, before, engine));
  }

  /** It has no timeout, since the caller has one. */
  @SuppressWarnings("FutureReturnValueIgnored") // The listener has the outcome.
  private static Promise<Void> shakeHands(Channel channel, String before, SSLEngine engine)
      throws ClosedChannelException {
    if (!channel.isActive()) {
      throw new ClosedChannelException();
    }
    WorkerPool pool = WorkerPool.current();
    SslHandler codec = new SslHandler(engine, task -> pool.cpu().run(task::run));
    codec.setHandshakeTimeoutMillis(0);
    Resolvers<Void> outcome = Promise.withResolvers();
    codec
        .handshakeFuture()
        .addListener(
            done -> {
              if (done.isSuccess()) {
                outcome.resolve(null);
              } else {
                outcome.reject(done.cause());
              }
            });
    // The engine's handshake has begun already. Netty's handler then sends the hello only at a
    // flush.
    channel.pipeline().addBefore(before, "tls-codec", codec).flush().read();
    return outcome.promise();
  }
}
