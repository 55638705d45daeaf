package io.phaseloop.internal.io;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoRegistration;
import org.jspecify.annotations.Nullable;

/**
 * A watched handle that also stands in for its registration, so that a subclass sees each change of
 * interest that the channel submits, and may alter it.
 */
@SuppressWarnings("try") // The signature of close() is Netty's.
abstract class WatchedRegistration<H extends IoHandle> extends WatchedHandle<H>
    implements IoRegistration {
  private @Nullable IoRegistration registration;

  WatchedRegistration(H handle, Poller poller) {
    super(handle, poller);
  }

  /** Registers this with Netty's handler, and returns the registration to give the channel. */
  final IoRegistration registerWith(IoHandler handler) throws Exception {
    registration = handler.register(this);
    return this;
  }

  /** The registration that Netty's handler made. */
  final IoRegistration real() {
    return requireNonNull(registration);
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals") // Netty's signature.
  public final <T> T attachment() {
    return real().attachment();
  }

  @Override
  public final boolean isValid() {
    return real().isValid();
  }

  @Override
  public boolean cancel() {
    return real().cancel();
  }
}
