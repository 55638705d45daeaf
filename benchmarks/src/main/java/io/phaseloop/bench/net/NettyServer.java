package io.phaseloop.bench.net;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.DATE;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpVersion.HTTP_1_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import io.netty.util.ReferenceCountUtil;
import io.phaseloop.bench.http.Server;
import io.phaseloop.internal.io.EpollDriver;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.internal.io.IoUringDriver;
import io.phaseloop.internal.io.NioDriver;
import java.io.File;
import java.net.InetSocketAddress;
import java.security.KeyStore;
import java.util.Date;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Each {@link Service} as a bare handler on a stock Netty loop: the practical ceiling. It has no
 * timeouts, and passes pooled buffers on with no copy. Our drivers only name the transport's
 * classes.
 */
// A failed write reaches exceptionCaught, and Netty's formatter takes a Date.
@SuppressWarnings({"FutureReturnValueIgnored", "JavaUtilDate"})
final class NettyServer extends ChannelInitializer<Channel> {
  private static final ByteBuf HELLO =
      Unpooled.unreleasableBuffer(
          Unpooled.directBuffer().writeBytes(Payload.HELLO.getBytes(US_ASCII)));
  private static final AsciiString HELLO_LENGTH = AsciiString.of("" + Payload.HELLO.length());
  private static final ByteBuf BLOCK = Unpooled.wrappedBuffer(Payload.block());

  private final Service service;
  private final File file;
  private final @Nullable SslContext tls;
  private AsciiString date = now();

  private NettyServer(Service service, File file) throws Exception {
    this.service = service;
    this.file = file;
    tls = service == Service.HELLO_TLS ? SslContextBuilder.forServer(keys(file)).build() : null;
  }

  public static void main(String[] arguments) throws Exception {
    NettyServer server = new NettyServer(Service.valueOf(arguments[0]), new File(arguments[2]));
    IoDriver io = driver(arguments[1]);
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, io.handlerFactory());
    loop.scheduleAtFixedRate(() -> server.date = now(), 1, 1, TimeUnit.SECONDS);
    InetSocketAddress address = new InetSocketAddress(NetUtil.LOCALHOST4, 0);
    Channel listener =
        new ServerBootstrap()
            .group(loop)
            .channel(io.newServerSocket(address).getClass())
            .childHandler(server)
            .bind(address)
            .sync()
            .channel();
    Server.serveUntilReleased(((InetSocketAddress) listener.localAddress()).getPort());
  }

  @Override
  protected void initChannel(Channel channel) {
    if (tls != null) {
      channel.pipeline().addLast(tls.newHandler(channel.alloc()));
    }
    if (service == Service.ECHO) {
      channel.pipeline().addLast(new Echo());
      return;
    }
    HttpDecoderConfig config = new HttpDecoderConfig().setMaxChunkSize(Payload.BLOCK_BYTES);
    channel
        .pipeline()
        .addLast(new HttpResponseEncoder(), new HttpRequestDecoder(config))
        .addLast(service == Service.TRANSFER ? new Transfer() : new Hello());
  }

  private static IoDriver driver(String transport) {
    IoDriver io = transport.equals("io_uring") ? new IoUringDriver() : new EpollDriver();
    return io instanceof EpollDriver && io.unavailabilityCause() != null ? new NioDriver() : io;
  }

  static KeyManagerFactory keys(File store) throws Exception {
    char[] password = Payload.PASSWORD.toCharArray();
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(KeyStore.getInstance(store, password), password);
    return keys;
  }

  private static AsciiString now() {
    return AsciiString.of(DateFormatter.format(new Date()));
  }

  private static class Flushing extends ChannelInboundHandlerAdapter {
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      context.flush();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable clientLeft) {
      context.close();
    }
  }

  private static final class Echo extends Flushing {
    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      context.write(bytes, context.voidPromise());
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      context.channel().config().setAutoRead(context.channel().isWritable());
    }
  }

  private final class Hello extends Flushing {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof HttpRequest) {
        HttpResponse response = new DefaultFullHttpResponse(HTTP_1_1, OK, HELLO.duplicate());
        response
            .headers()
            .set(CONTENT_TYPE, HttpHeaderValues.TEXT_PLAIN)
            .set(CONTENT_LENGTH, HELLO_LENGTH)
            .set(DATE, date);
        context.write(response, context.voidPromise());
      }
      ReferenceCountUtil.release(message);
    }
  }

  private final class Transfer extends Flushing {
    private @Nullable Receipt receipt;
    private boolean fresh;
    private int blocksLeft;
    private boolean filling;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof HttpRequest request) {
        receipt = request.method().equals(HttpMethod.PUT) ? new Receipt() : null;
        if (receipt == null) {
          download(context, request.uri());
        }
      } else if (receipt != null && message instanceof HttpContent part) {
        receipt.add(part.content().nioBuffer());
        if (part instanceof LastHttpContent) {
          ByteBuf body = Unpooled.copiedBuffer(receipt.toString(), US_ASCII);
          HttpResponse response = new DefaultFullHttpResponse(HTTP_1_1, OK, body);
          response.headers().set(CONTENT_LENGTH, body.readableBytes());
          context.write(response);
        }
      }
      ReferenceCountUtil.release(message);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      fill(context);
    }

    private void download(ChannelHandlerContext context, String path) {
      HttpResponse head = new DefaultHttpResponse(HTTP_1_1, OK);
      head.headers().set(CONTENT_LENGTH, Payload.BYTES);
      context.write(head);
      if (path.startsWith("/file")) {
        context.write(new DefaultFileRegion(file, 0, Payload.BYTES));
        context.write(LastHttpContent.EMPTY_LAST_CONTENT);
      } else {
        fresh = path.equals("/fresh");
        blocksLeft = Payload.BLOCKS;
        fill(context);
      }
    }

    /** A flush reports the room that it makes from inside the call. */
    private void fill(ChannelHandlerContext context) {
      if (filling) {
        return;
      }
      filling = true;
      while (blocksLeft > 0 && context.channel().isWritable()) {
        context.write(
            fresh
                ? context.alloc().ioBuffer().writeBytes(BLOCK.duplicate())
                : BLOCK.retainedDuplicate());
        if (--blocksLeft == 0) {
          context.write(LastHttpContent.EMPTY_LAST_CONTENT);
        }
        context.flush();
      }
      filling = false;
    }
  }
}
