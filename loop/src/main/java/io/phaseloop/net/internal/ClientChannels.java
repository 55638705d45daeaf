package io.phaseloop.net.internal;

import io.netty.channel.Channel;
import io.phaseloop.Promise;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.net.internal.tls.TlsErrors;

/** What our sockets can do, for a channel that another library's client has opened on a loop. */
public final class ClientChannels {
  /** What all {@link TlsOptions} are, unseen by users. */
  public interface Tls {
    /**
     * Puts TLS before the named handler of a connected channel, and shakes hands. Call it on the
     * channel's loop.
     */
    Promise<Void> secure(Channel channel, String before, String host, int port);

    /** The same trust, without this side's keys and without the name of a server. */
    TlsOptions forAnotherServer();
  }

  private ClientChannels() {}

  public static Tls tls(TlsOptions options) {
    return (Tls) options;
  }

  /** Gives a failure of TLS Node's code, and returns any other as it is. */
  public static Throwable coded(Throwable error) {
    return TlsErrors.coded(error);
  }

  /** Sets whether an open channel of the calling loop keeps it alive. */
  public static void setReferenced(Channel channel, boolean referenced) {
    Engine.require("setReferenced").poller().setReferenced(channel, referenced);
  }
}
