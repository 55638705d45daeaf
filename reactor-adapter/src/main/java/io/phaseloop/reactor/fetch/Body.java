package io.phaseloop.reactor.fetch;

import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A response's body as it came, still compressed. It fills up to its mark with no reader, so a
 * short one frees its connection unread. The loop's thread owns it.
 */
final class Body extends ReadableStream<ByteBuffer> {
  private final FetchExchange exchange;

  /** The first byte, or -1 while there is none. */
  int firstByte = -1;

  private boolean hasBegun;
  private @Nullable Runnable atBeginning;

  /** Whether the user has been given it. */
  boolean claimed;

  Body(FetchExchange exchange) {
    super(HighWaterMark.bytes());
    this.exchange = exchange;
  }

  /** Whether its first byte, its end or an error has come. */
  boolean hasBegun() {
    return hasBegun;
  }

  /** Runs the action when the first of those comes, before any consumer hears of it. */
  void whenBegun(Runnable action) {
    atBeginning = action;
  }

  /** Returns whether there is room for more. Consumers may run inside the call. */
  boolean received(byte[] bytes) {
    if (firstByte < 0) {
      firstByte = bytes[0] & 0xFF;
      begin();
    }
    return push(ByteBuffer.wrap(bytes));
  }

  void ended() {
    begin();
    pushEnd();
  }

  /** The error follows the bytes that came before it. */
  void broke(Throwable error) {
    begin();
    pushError(error);
  }

  @Override
  protected void doRead() {
    exchange.resume(this);
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    begin();
    exchange.cancelBody();
    done.done();
  }

  /** Nobody has to read a body, so its failure waits for whoever does. */
  @Override
  protected void unhandledError(Throwable error) {
    if (claimed) {
      super.unhandledError(error);
    }
  }

  private void begin() {
    Runnable action = atBeginning;
    hasBegun = true;
    atBeginning = null;
    if (action != null) {
      action.run();
    }
  }
}
