package io.phaseloop.net.internal.tls;

import static io.netty.handler.codec.ByteToMessageDecoder.MERGE_CUMULATOR;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.function.Consumer;

/**
 * Reads until a client's first record is whole or is plainly no hello, hands over all that it has
 * read, and leaves the pipeline. The server chooses its engine from those bytes. The loop's thread
 * owns it.
 */
public final class FirstRecordReader extends ChannelInboundHandlerAdapter {
  private final Consumer<byte[]> taker;
  private ByteBuf bytes = Unpooled.EMPTY_BUFFER;

  public FirstRecordReader(Consumer<byte[]> taker) {
    this.taker = taker;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    context.read();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    take().release();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object more) {
    bytes = MERGE_CUMULATOR.cumulate(context.alloc(), take(), (ByteBuf) more);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (ClientHello.isIncomplete(bytes.nioBuffer())) {
      context.read();
    } else {
      byte[] all = ByteBufUtil.getBytes(bytes);
      context.pipeline().remove(this);
      taker.accept(all);
    }
  }

  private ByteBuf take() {
    ByteBuf all = bytes;
    bytes = Unpooled.EMPTY_BUFFER;
    return all;
  }
}
