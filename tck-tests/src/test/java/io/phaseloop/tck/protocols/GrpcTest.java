package io.phaseloop.tck.protocols;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.channel.Channel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.phaseloop.reactor.LoopNetty;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** gRPC's Netty transport on {@code asNetty()}, with its handlers run directly on the loops. */
class GrpcTest extends ProtocolSuite {
  /** Together they are larger than gRPC's flow-control window of 1 MiB. */
  private static final List<String> MESSAGES =
      IntStream.range(0, 300).mapToObj(i -> i + "x".repeat(10_000)).toList();

  private static final MethodDescriptor.Marshaller<String> TEXT =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String text) {
          return new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
        }

        @Override
        public String parse(InputStream in) {
          try {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  private Server grpcServer;
  private ManagedChannel channel;

  @AfterEach
  void bothEndsShutDown() throws InterruptedException {
    assertThat(channel.shutdown().awaitTermination(PATIENCE.toSeconds(), SECONDS)).isTrue();
    assertThat(grpcServer.shutdown().awaitTermination(PATIENCE.toSeconds(), SECONDS)).isTrue();
  }

  @Test
  void aUnaryCallIsAnswered() throws IOException {
    ClientCall<String, String> call =
        call(
            MethodType.UNARY,
            ServerCalls.asyncUnaryCall(
                (name, out) -> {
                  server.note(name);
                  sendAll(out, List.of("Hello, " + name));
                }));
    Collector replies = new Collector(client::note);

    ClientCalls.asyncUnaryCall(call, "loop", replies);

    assertThat(replies.all).succeedsWithin(PATIENCE).isEqualTo(List.of("Hello, loop"));
  }

  @Test
  void aServerStreams() throws IOException {
    ClientCall<String, String> call =
        call(
            MethodType.SERVER_STREAMING,
            ServerCalls.asyncServerStreamingCall(
                (request, out) -> {
                  server.note(request);
                  sendAll(out, MESSAGES);
                }));
    Collector replies = new Collector(client::note);

    ClientCalls.asyncServerStreamingCall(call, "all", replies);

    assertThat(replies.all).succeedsWithin(PATIENCE).isEqualTo(MESSAGES);
  }

  @Test
  void aClientStreams() throws IOException {
    Collector requests = new Collector(server::note);
    ClientCall<String, String> call =
        call(
            MethodType.CLIENT_STREAMING,
            ServerCalls.asyncClientStreamingCall(
                out -> {
                  var unused = requests.all.thenAccept(all -> sendAll(out, List.of("thanks")));
                  return requests;
                }));
    Collector replies = new Collector(client::note);

    sendAll(ClientCalls.asyncClientStreamingCall(call, replies), MESSAGES);

    assertThat(replies.all).succeedsWithin(PATIENCE).isEqualTo(List.of("thanks"));
    assertThat(requests.all).isCompletedWithValue(MESSAGES);
  }

  @Test
  void bothEndsStreamAtOnce() throws IOException {
    ClientCall<String, String> call =
        call(
            MethodType.BIDI_STREAMING,
            ServerCalls.asyncBidiStreamingCall(
                out -> {
                  Collector echo =
                      new Collector(
                          message -> {
                            server.note(message);
                            out.onNext(message);
                          });
                  var unused = echo.all.thenRun(out::onCompleted);
                  return echo;
                }));
    Collector replies = new Collector(client::note);

    sendAll(ClientCalls.asyncBidiStreamingCall(call, replies), MESSAGES);

    assertThat(replies.all).succeedsWithin(PATIENCE).isEqualTo(MESSAGES);
  }

  @Test
  void aCancelReachesTheServer() throws IOException {
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    ClientCall<String, String> call =
        call(
            MethodType.SERVER_STREAMING,
            ServerCalls.asyncServerStreamingCall(
                (request, out) -> {
                  server.note(request);
                  ((ServerCallStreamObserver<String>) out)
                      .setOnCancelHandler(() -> cancelled.complete(null));
                  out.onNext("first");
                }));
    Collector replies =
        new Collector(
            message -> {
              client.note(message);
              call.cancel("one is enough", null);
            });

    ClientCalls.asyncServerStreamingCall(call, "all", replies);

    assertThat(cancelled).succeedsWithin(PATIENCE);
    assertThat(replies.all.handle((all, error) -> Status.fromThrowable(error).getCode()))
        .succeedsWithin(PATIENCE)
        .isEqualTo(Status.Code.CANCELLED);
  }

  /** Starts a server of one method, and returns a call of it. */
  private ClientCall<String, String> call(
      MethodType type, ServerCallHandler<String, String> handler) throws IOException {
    MethodDescriptor<String, String> method =
        MethodDescriptor.newBuilder(TEXT, TEXT).setType(type).setFullMethodName("Test/run").build();
    grpcServer =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .bossEventLoopGroup(server.loops.asNetty())
            .workerEventLoopGroup(server.loops.asNetty())
            .channelType(channelOfTransport(ServerSocketChannel.class))
            .directExecutor()
            .addService(ServerServiceDefinition.builder("Test").addMethod(method, handler).build())
            .build()
            .start();
    channel =
        NettyChannelBuilder.forAddress(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), grpcServer.getPort()))
            .eventLoopGroup(client.loops.asNetty())
            .channelType(channelOfTransport(SocketChannel.class), InetSocketAddress.class)
            .directExecutor()
            .usePlaintext()
            .build();
    return channel.newCall(method, CallOptions.DEFAULT);
  }

  private <C extends Channel> Class<? extends C> channelOfTransport(Class<C> kind) {
    return LoopNetty.resources(server.loops).onChannelClass(kind, server.loops.asNetty());
  }

  private static void sendAll(StreamObserver<String> out, List<String> messages) {
    messages.forEach(out::onNext);
    out.onCompleted();
  }

  private static final class Collector implements StreamObserver<String> {
    final CompletableFuture<List<String>> all = new CompletableFuture<>();
    private final List<String> messages = new ArrayList<>();
    private final Consumer<String> listener;

    Collector(Consumer<String> listener) {
      this.listener = listener;
    }

    @Override
    public void onNext(String message) {
      messages.add(message);
      listener.accept(message);
    }

    @Override
    public void onError(Throwable error) {
      all.completeExceptionally(error);
    }

    @Override
    public void onCompleted() {
      all.complete(messages);
    }
  }
}
