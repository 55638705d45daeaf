package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.LastHttpContent;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that come a byte at a time. */
class RequestDecoderTest {
  private static final int LIMIT = 16 * 1024;
  private static final String CHUNKED =
      "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n";

  private final EmbeddedChannel channel = new EmbeddedChannel(new ChannelInboundHandlerAdapter());
  private final ChannelHandlerContext context = channel.pipeline().lastContext();
  private final RequestDecoder decoder = new RequestDecoder.Spare(LIMIT).take();
  private final Searched input = new Searched();

  private static final class Searched extends UnpooledHeapByteBuf {
    long bytes;

    Searched() {
      super(UnpooledByteBufAllocator.DEFAULT, 0, Integer.MAX_VALUE);
    }

    @Override
    public int indexOf(int from, int to, byte value) {
      bytes += to - from;
      return super.indexOf(from, to, value);
    }
  }

  @AfterEach
  void release() {
    decoder.dispose(context);
    channel.finishAndReleaseAll();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GET /%s HTTP/1.1\r\nHost: h\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: h\r\nName: %s\r\n\r\n",
        CHUNKED + "1;%s\r\na\r\n0\r\n\r\n",
        CHUNKED + "0\r\nName: %s\r\n\r\n"
      })
  void longLineIsSearchedOnlyAFewTimes(String template) throws Refusal {
    String request = template.formatted("a".repeat(16_000));

    assertThat(trickle(request)).isTrue();
    assertThat(input.bytes).isBetween(16_000L, 20L * request.length());
  }

  @ParameterizedTest
  @ValueSource(strings = {"A", "00a", "a;b", "a ;\tb=c;d", "a;b=\"c;\\\" \";d=\"\""})
  void takesEachFormOfAChunksSize(String size) throws Refusal {
    assertThat(trickle(CHUNKED + size + "\r\n 1 x\r\n\t\r\n \r\n0\r\nA: b\r\n\r\n")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"1\r\na\r\n1 x\r\n", "0\r\nA: b\r\n c\r\n\r\n"})
  void refusesUnclearChunks(String body) {
    assertThatExceptionOfType(Refusal.class).isThrownBy(() -> trickle(CHUNKED + body));
  }

  @Test
  void lineWithNoEndIsRefusedSoonAfterTheLimit() {
    assertThatExceptionOfType(Refusal.class)
        .isThrownBy(() -> trickle("GET /" + "a".repeat(LIMIT + LIMIT / 8)));
  }

  /** Returns whether the request ended. */
  private boolean trickle(String request) throws Refusal {
    RequestHead head = null;
    boolean ended = false;
    for (byte next : request.getBytes(ISO_8859_1)) {
      input.writeByte(next);
      if (head == null) {
        head = decoder.head(context, input);
        ended = head != null && !head.hasBody;
      } else {
        HttpContent content = decoder.content(context, input);
        ended = content instanceof LastHttpContent;
        if (content != null) {
          content.release();
        }
      }
    }
    return ended;
  }
}
