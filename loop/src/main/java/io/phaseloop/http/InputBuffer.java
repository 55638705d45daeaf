package io.phaseloop.http;

import static io.netty.handler.codec.ByteToMessageDecoder.MERGE_CUMULATOR;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ByteProcessor;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a connection has read and not yet parsed. It reads ahead up to a limit, since only a read
 * shows that a client has left. Between requests it holds no buffer. The loop's thread owns it.
 */
final class InputBuffer {
  private static final int READ_AHEAD_BYTES = 64 * 1024;

  private final ChannelHandlerContext context;
  private final Channel channel;
  private final RequestDecoder.Spare spare;

  /** Null in place of an empty one. */
  private @Nullable ByteBuf bytes;

  /** Set from a request's first byte to its last. */
  private @Nullable RequestDecoder decoder;

  private boolean reading;

  /** Whether the decoder can do nothing with the bytes that there are. */
  private boolean starved;

  InputBuffer(Channel channel, RequestDecoder.Spare spare) {
    this.context = channel.pipeline().lastContext();
    this.channel = channel;
    this.spare = spare;
  }

  void add(ByteBuf more) {
    ByteBuf earlier = bytes;
    // The cumulator releases both if it fails.
    bytes = null;
    bytes =
        earlier == null
            ? more
            : MERGE_CUMULATOR.cumulate(channel.alloc(), earlier.discardSomeReadBytes(), more);
    reading = false;
    starved = false;
    if (earlier == null && more.readableBytes() <= READ_AHEAD_BYTES) {
      // Asked for later, the read would first be switched off in the poller and then on again.
      read();
    } else {
      readIfRoom();
    }
  }

  void readIfRoom() {
    if (!reading && (bytes == null || starved || bytes.readableBytes() < READ_AHEAD_BYTES)) {
      read();
    }
  }

  /** The next request's head, or null if that needs more. */
  @Nullable RequestHead head() throws Refusal {
    if (decoder == null) {
      skipEmptyLines();
    }
    if (bytes == null) {
      return null;
    }
    RequestDecoder current = decoder == null ? spare.take() : decoder;
    decoder = current;
    RequestHead head = current.head(context, bytes);
    parsed(current, head == null, head != null && !head.hasBody);
    return head;
  }

  /** The next piece of the body, which the caller releases, or null if that needs more. */
  @Nullable HttpContent content() throws Refusal {
    RequestDecoder current = decoder;
    if (bytes == null || current == null) {
      return null;
    }
    HttpContent content = current.content(context, bytes);
    parsed(current, content == null, content instanceof LastHttpContent);
    return content;
  }

  /** As much as two usual reads would have put here. */
  int largeReadBytes() {
    return bytes == null ? 2 * READ_AHEAD_BYTES : 0;
  }

  /** Whether a request is partly parsed. */
  boolean isBegun() {
    return decoder != null;
  }

  /** Whether no part of a request is here, or still to come. */
  boolean isIdle() {
    return bytes == null && decoder == null;
  }

  ByteBuffer takeRest() {
    ByteBuffer rest = ByteBuffer.wrap(bytes == null ? new byte[0] : ByteBufUtil.getBytes(bytes));
    clear();
    return rest;
  }

  void clear() {
    if (decoder != null) {
      decoder.dispose(context);
      decoder = null;
    }
    release();
  }

  /** Some clients send an empty line after a body. It must not count as the start of a request. */
  private void skipEmptyLines() {
    if (bytes != null && bytes.getByte(bytes.readerIndex()) <= '\r') {
      int first = bytes.forEachByte(ByteProcessor.FIND_NON_CRLF);
      if (first < 0) {
        release();
      } else {
        bytes.readerIndex(first);
      }
    }
  }

  private void parsed(RequestDecoder current, boolean needsMore, boolean requestEnded) {
    starved = needsMore;
    if (requestEnded) {
      spare.giveBack(current, context);
      decoder = null;
    }
    if (bytes != null && !bytes.isReadable()) {
      release();
    }
  }

  private void read() {
    reading = true;
    channel.read();
  }

  private void release() {
    if (bytes != null) {
      bytes.release();
      bytes = null;
    }
  }
}
