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

  boolean complete;

  /** Whether the user has been given it. */
  boolean claimed;

  Body(FetchExchange exchange) {
    super(HighWaterMark.bytes());
    this.exchange = exchange;
  }

  /** Returns whether there is room for more. Consumers may run inside the call. */
  boolean received(byte[] bytes) {
    if (firstByte < 0) {
      firstByte = bytes[0] & 0xFF;
    }
    return push(ByteBuffer.wrap(bytes));
  }

  void ended() {
    complete = true;
    pushEnd();
  }

  /** The error follows the bytes that came before it. */
  void broke(Throwable error) {
    pushError(error);
  }

  @Override
  protected void doRead() {
    exchange.resume(this);
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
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
}
