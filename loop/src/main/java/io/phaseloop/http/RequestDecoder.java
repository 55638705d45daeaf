package io.phaseloop.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMessageDecoderResult;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.util.ReferenceCountUtil;
import io.phaseloop.internal.util.Throwables;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Netty's decoder, asked for one part of a request at a time. In a pipeline it would parse all that
 * has arrived: requests whose turn has not come, and the bytes that follow an upgrade. The loop's
 * thread owns it.
 *
 * <p>What older versions of Netty let through is checked here, in {@link RequestHead} and in {@link
 * ChunkCheck}, so that a request is framed alike on all.
 */
final class RequestDecoder extends HttpRequestDecoder {
  private static final int LINE_END_BYTES = 2;
  private static final int CHUNK_BYTES = 64 * 1024;
  private static final int LONG_LINE_BYTES = 256;

  private final List<Object> parts = new ArrayList<>(2);
  private final int maxHeaderSize;
  private long headBytes;

  /** Null unless the body is chunked. */
  private @Nullable ChunkCheck chunks;

  // How much of an unfinished line Netty has searched for its end, and how much we have.
  private int bytesTried;
  private int bytesSearched;

  /** A decoder holds nothing between requests, so a server's connections take turns with one. */
  static final class Spare {
    private final int maxHeaderSize;
    private @Nullable RequestDecoder decoder;

    Spare(int maxHeaderSize) {
      this.maxHeaderSize = maxHeaderSize;
    }

    RequestDecoder take() {
      RequestDecoder taken = decoder;
      decoder = null;
      return taken != null ? taken : new RequestDecoder(maxHeaderSize);
    }

    void giveBack(RequestDecoder clean, ChannelHandlerContext context) {
      if (decoder == null) {
        // An idle server must not hold on to the last request.
        clean.parts.clear();
        decoder = clean;
      } else {
        clean.dispose(context);
      }
    }
  }

  /** The strict settings are spelled out, since system properties can loosen their defaults. */
  private RequestDecoder(int maxHeaderSize) {
    super(
        new HttpDecoderConfig()
            .setMaxInitialLineLength(maxHeaderSize)
            .setMaxHeaderSize(maxHeaderSize)
            .setMaxChunkSize(CHUNK_BYTES)
            .setStrictLineParsing(true));
    this.maxHeaderSize = maxHeaderSize;
  }

  /** The head that begins the input, or null if that needs more. */
  @Nullable RequestHead head(ChannelHandlerContext context, ByteBuf input) throws Refusal {
    int start = input.readerIndex();
    if (headBytes == 0 && input.isReadable() && isControlOrSpace(input.getUnsignedByte(start))) {
      throw Refusal.invalid(400, "the request begins with a space or a control character");
    }
    HttpRequest message = (HttpRequest) next(context, input);
    headBytes += input.readerIndex() - start;
    if (message == null) {
      return null;
    }
    int textBytes = ((HttpMessageDecoderResult) message.decoderResult()).totalSize();
    long lines = (headBytes - textBytes) / LINE_END_BYTES;
    headBytes = 0;
    if (textBytes > maxHeaderSize) {
      throw Refusal.tooLong(maxHeaderSize);
    }
    // Netty joins a folded line to the one before, where a proxy may have seen two headers. Under
    // HTTP/1.0, some versions also keep only the first of two lengths.
    if (lines != message.headers().size() + 2) {
      throw Refusal.invalid(
          400, "a header is folded over several lines, or the length is repeated");
    }
    RequestHead head = new RequestHead(message, parts.size() == 1);
    chunks = head.isChunked ? new ChunkCheck() : null;
    return head;
  }

  /** The next piece of the body, which the caller releases, or null if that needs more. */
  @Nullable HttpContent content(ChannelHandlerContext context, ByteBuf input) throws Refusal {
    int start = input.readerIndex();
    HttpContent content = (HttpContent) next(context, input);
    if (chunks != null) {
      try {
        chunks.check(input, start, input.readerIndex());
      } catch (Refusal refusal) {
        ReferenceCountUtil.release(content);
        throw refusal;
      }
    }
    return content;
  }

  @Override
  protected HttpMessage createMessage(String[] requestLine) throws Exception {
    for (String word : requestLine) {
      for (int i = 0; i < word.length(); i++) {
        if (isControlOrSpace(word.charAt(i))) {
          throw new IllegalArgumentException("The request line has a control character");
        }
      }
    }
    return super.createMessage(requestLine);
  }

  /** Leaves the length in place, for {@link RequestHead} to refuse. */
  @Override
  protected void handleTransferEncodingChunkedWithContentLength(HttpMessage message) {}

  private static boolean isControlOrSpace(int character) {
    return character <= ' ' || character == 0x7f;
  }

  void dispose(ChannelHandlerContext context) {
    try {
      handlerRemoved0(context);
    } catch (Exception e) {
      Throwables.rethrow(e);
    }
  }

  /**
   * Netty searches a line from its start each time, which is quadratic if it trickles in. So a long
   * one waits for its end, or until it has grown by an eighth and may be over the limit.
   */
  private boolean awaitsLineEnd(ByteBuf input) {
    int from = input.readerIndex() + bytesSearched;
    bytesSearched = input.readableBytes();
    return bytesSearched - bytesTried < bytesTried / 8
        && input.indexOf(from, input.writerIndex(), (byte) '\n') < 0;
  }

  private @Nullable HttpObject next(ChannelHandlerContext context, ByteBuf input) throws Refusal {
    if (bytesTried >= LONG_LINE_BYTES && awaitsLineEnd(input)) {
      return null;
    }
    parts.clear();
    int left;
    do {
      left = input.readableBytes();
      try {
        decode(context, input, parts);
      } catch (Exception e) {
        throw Refusal.malformed(e);
      }
    } while (parts.isEmpty() && input.readableBytes() < left);
    if (parts.isEmpty()) {
      bytesTried = left;
      bytesSearched = left;
      return null;
    }
    bytesTried = 0;
    // The last bytes of a chunk can come together with the news that it does not end properly.
    Throwable failure = ((HttpObject) parts.get(parts.size() - 1)).decoderResult().cause();
    if (failure != null) {
      parts.forEach(ReferenceCountUtil::release);
      throw failure instanceof TooLongFrameException
          ? Refusal.tooLong(maxHeaderSize)
          : Refusal.malformed(failure);
    }
    return (HttpObject) parts.get(0);
  }
}
