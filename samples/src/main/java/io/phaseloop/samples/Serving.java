package io.phaseloop.samples;

import io.netty.util.NetUtil;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.net.Server;
import io.phaseloop.process.Signal;
import io.phaseloop.process.Signals;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;

/** What the demos that serve share: their addresses, their errors and their way of stopping. */
final class Serving {
  static final String LOOPBACK = "127.0.0.1";

  /** How long open connections have to finish once a demo is told to stop. */
  private static final Duration GRACE = Duration.ofSeconds(3);

  /** A mistake on the command line. */
  static final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UsageException(String reason) {
      super(reason);
    }
  }

  private Serving() {}

  /**
   * Runs a demo on a group of one loop, which Reactor Netty can share, until its promise settles,
   * and exits.
   */
  static void run(String usage, ThrowingFunction<LoopGroup, Promise<Void>> demo) {
    int status = 0;
    try (LoopGroup one = Loop.builder().startGroup("demo", 1)) {
      one.next().call(() -> demo.apply(one)).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof UsageException mistake) {
        status = Console.fail(System.err, mistake.getMessage() + ". Usage: ./demo " + usage);
      } else if (e.getCause() instanceof SystemException failure) {
        status = Console.fail(System.err, failure.getMessage());
      } else {
        throw e;
      }
    }
    System.exit(status);
  }

  /** The first of at most this many arguments, as an address. With none, any port on loopback. */
  static InetSocketAddress addressIn(List<String> args, int most) {
    if (args.size() > most) {
      throw new UsageException("too many arguments");
    }
    return address(args.isEmpty() ? "0" : args.get(0));
  }

  /** {@code PORT}, which is on loopback, or {@code HOST:PORT}, with an IPv6 address in brackets. */
  static InetSocketAddress address(String text) {
    try {
      int colon = text.lastIndexOf(':');
      return InetSocketAddress.createUnresolved(
          colon > 0 ? text.substring(0, colon) : LOOPBACK,
          Integer.parseInt(text.substring(colon + 1)));
    } catch (IllegalArgumentException e) {
      throw new UsageException("\"" + text + "\" is neither PORT nor HOST:PORT");
    }
  }

  static String text(InetSocketAddress address) {
    return NetUtil.toSocketAddressString(address);
  }

  /** Fulfilled at the first SIGTERM or Ctrl-C. A second one ends the JVM as usual. */
  static Promise<Void> stopSignal() {
    Resolvers<Void> stop = Promise.withResolvers();
    Registration term = Signals.on(Signal.SIGTERM, () -> stop.resolve(null));
    Registration interrupt = Signals.on(Signal.SIGINT, () -> stop.resolve(null));
    return stop.promise().andFinally(term::remove).andFinally(interrupt::remove);
  }

  /** Lets the connections finish, and cuts those that take too long. */
  static Promise<Void> close(Server server) {
    System.out.println("Stopping.");
    return server
        .close()
        .andFinally(Loop.current().setTimeout(server::closeAllConnections, GRACE)::cancel);
  }
}
