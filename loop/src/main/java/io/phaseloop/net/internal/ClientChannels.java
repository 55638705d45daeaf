package io.phaseloop.net.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.phaseloop.Promise;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.net.TlsOptions;
import org.jspecify.annotations.Nullable;

/** What our sockets can do, for a channel that another library's client has opened on a loop. */
public final class ClientChannels {
  /** Set as {@link TlsOptions} is loaded, so before anyone has options to pass here. */
  private static volatile @Nullable Tls tls;

  /** The part that needs the insides of {@link TlsOptions}. */
  public interface Tls {
    /**
     * Puts TLS before the named handler of a connected channel, and shakes hands. Call it on the
     * channel's loop.
     */
    Promise<Void> secure(Channel channel, String before, TlsOptions options, String host, int port);

    /** The same trust, without this side's keys and without the name of a server. */
    TlsOptions forAnotherServer(TlsOptions options);

    /** Gives a failure of TLS Node's code, and returns any other as it is. */
    Throwable coded(Throwable error);
  }

  private ClientChannels() {}

  public static void provide(Tls implementation) {
    tls = implementation;
  }

  public static Tls tls() {
    return requireNonNull(tls);
  }

  /** Sets whether an open channel of the calling loop keeps it alive. */
  public static void setReferenced(Channel channel, boolean referenced) {
    Engine.require("setReferenced").poller().setReferenced(channel, referenced);
  }
}
