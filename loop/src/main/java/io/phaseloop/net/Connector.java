package io.phaseloop.net;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.Loop;
import io.phaseloop.SystemException;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Gets a client its channel. A name's addresses race: the next starts when one fails or has had its
 * head start, and the first to connect wins. Unlike in Node, a slow attempt is not given up for the
 * next, so a distant host still connects. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class Connector {
  private static final Duration HEAD_START = Duration.ofMillis(250);

  private final Engine engine;
  private final Loop loop;
  private final Socket socket;
  private final SocketOptions options;
  private final Queue<SocketAddress> untried = new ArrayDeque<>();
  private final List<Channel> attempts = new ArrayList<>();
  private @Nullable SystemException firstFailure;
  private @Nullable Timer deadline;
  private @Nullable Timer headStart;
  private boolean over;

  Connector(Engine engine, Socket socket, SocketOptions options) {
    this.engine = engine;
    this.loop = Engines.loopOf(engine);
    this.socket = socket;
    this.options = options;
    engine.noteOrigin(this);
  }

  /** The socket hears of the outcome after this call. */
  void start(SocketAddress target) {
    Duration limit = options.values.connectTimeout;
    if (!limit.isZero()) {
      deadline = loop.setTimeout(() -> timeOut(target), limit);
    }
    if (target instanceof InetSocketAddress name && name.isUnresolved()) {
      Addresses.resolve(name, options).whenSettled(this::race, socket::destroy);
    } else {
      race(List.of(target));
    }
  }

  /** Gives up every attempt, and the time limit, which goes on through a TLS handshake. */
  void stop() {
    cancel(deadline);
    endRace();
  }

  void setReferenced(boolean referenced) {
    attempts.forEach(channel -> engine.poller().setReferenced(channel, referenced));
    if (deadline != null) {
      deadline = referenced ? deadline.ref() : deadline.unref();
    }
  }

  private void race(List<? extends SocketAddress> addresses) {
    untried.addAll(addresses);
    tryNext();
  }

  private void endRace() {
    over = true;
    cancel(headStart);
    List.copyOf(attempts).forEach(Channel::close);
  }

  private void tryNext() {
    cancel(headStart);
    SocketAddress address = over ? null : untried.poll();
    if (address == null) {
      return;
    }
    if (!untried.isEmpty()) {
      headStart = loop.setTimeout(this::tryNext, HEAD_START).unref();
    }
    SocketAddress remote;
    DuplexChannel channel;
    try {
      remote = Addresses.forChannel(engine.poller().driver(), address, "connect");
      channel = engine.poller().driver().newSocket(address);
    } catch (SystemException | RuntimeException cannotOpen) {
      engine.callbacks().addPending(() -> failed(address, cannotOpen));
      return;
    }
    attempts.add(channel);
    ChannelFuture outcome = dial(channel, remote);
    if (outcome.isDone()) {
      engine.callbacks().addPending(() -> settled(channel, address, outcome.cause()));
    } else {
      outcome.addListener(done -> settled(channel, address, done.cause()));
    }
  }

  private ChannelFuture dial(DuplexChannel channel, SocketAddress address) {
    channel.config().setConnectTimeoutMillis(0);
    ChannelFuture registered = ReadGate.register(engine, channel);
    if (registered.cause() != null) {
      return registered;
    }
    engine.inheritOrigin(channel.unsafe(), this);
    engine.poller().setReferenced(channel, socket.hasRef());
    SocketAddress from = address instanceof InetSocketAddress ? options.values.localAddress : null;
    return channel.connect(address, from);
  }

  private void settled(DuplexChannel channel, SocketAddress address, @Nullable Throwable error) {
    attempts.remove(channel);
    if (error != null) {
      channel.close();
      failed(address, error);
    } else if (!over) {
      endRace();
      socket.connected(channel, address);
    }
  }

  private void failed(SocketAddress address, Throwable error) {
    if (over) {
      return;
    }
    if (engine.lifecycle().isClosing()) {
      socket.closedByLoop();
      return;
    }
    SystemException failure = Addresses.coded(error, "connect", address);
    if (firstFailure == null) {
      firstFailure = failure;
    } else {
      firstFailure.addSuppressed(failure);
    }
    if (untried.isEmpty() && attempts.isEmpty()) {
      socket.destroy(firstFailure);
    } else {
      tryNext();
    }
  }

  private void timeOut(SocketAddress target) {
    SystemException late = SystemException.of("ETIMEDOUT", "connect").withAddress(target);
    if (firstFailure != null) {
      late.addSuppressed(firstFailure);
    }
    socket.destroy(late);
  }

  private static void cancel(@Nullable Timer timer) {
    if (timer != null) {
      timer.cancel();
    }
  }
}
