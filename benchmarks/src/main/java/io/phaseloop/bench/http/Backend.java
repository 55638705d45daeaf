package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;

/**
 * The server behind the proxy route. It takes each read for one request, which holds for a client
 * that waits for its replies, so as to leave the cores to the server being measured.
 */
@ChannelHandler.Sharable
public final class Backend extends SimpleChannelInboundHandler<ByteBuf> {
  /** What every route of every service answers. */
  public static final String BODY = "Hello.";

  private static final byte[] REPLY =
      "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s"
          .formatted(BODY.length(), BODY)
          .getBytes(US_ASCII);

  private Backend() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    ServerBootstrap server =
        new ServerBootstrap()
            .group(new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory()))
            .channel(NioServerSocketChannel.class)
            .childHandler(new Backend());
    InetSocketAddress address =
        (InetSocketAddress) server.bind("127.0.0.1", 0).sync().channel().localAddress();
    Server.serveUntilReleased(address.getPort());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
  protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
    context.writeAndFlush(Unpooled.wrappedBuffer(REPLY), context.voidPromise());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The client has gone.
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    context.close();
  }
}
