package io.phaseloop.tck.netty;

import static net.bytebuddy.matcher.ElementMatchers.named;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.AbstractBootstrap;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.handler.codec.http.HttpServerExpectContinueHandler;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractClientSocketTest;
import io.netty.testsuite.transport.socket.AbstractDatagramTest;
import io.netty.testsuite.transport.socket.AbstractServerSocketTest;
import io.netty.testsuite.transport.socket.DatagramConnectedWriteExceptionTest;
import io.netty.testsuite.transport.socket.DatagramUnicastIPv6Test;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.util.NetUtil;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.netty.NettyLoop;
import java.lang.invoke.MethodHandles;
import java.net.Inet6Address;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.implementation.InvocationHandlerAdapter;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestInstanceFactory;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstantiationException;

/**
 * Aims Netty's socket tests at our loops. Each takes its bootstraps from {@code newFactories} and
 * its allocators from {@code newAllocators}, so this overrides those two in every class.
 *
 * <p>Each test gets a new group, which must shut down afterwards with no error left unhandled.
 */
final class OnLoops implements TestInstanceFactory, AfterEachCallback, AfterAllCallback {
  /** Netty runs each test on three allocators. The loop never sees a buffer, so one will do. */
  private static final List<ByteBufAllocator> ALLOCATORS = List.of(ByteBufAllocator.DEFAULT);

  /** A server, its client and the accepted channel get one each. */
  private static final int LOOPS = 3;

  private final Queue<Throwable> unhandled = new ConcurrentLinkedQueue<>();
  private final Map<Class<?>, Class<?>> subclasses = new HashMap<>();
  private Stack stack;
  private boolean shared;
  private boolean halfCloses;
  private EventLoopGroup group;

  @Override
  public Object createTestInstance(TestInstanceFactoryContext target, ExtensionContext context) {
    Class<?> type = target.getTestClass();
    try {
      if (target.getOuterInstance().orElse(null) instanceof NettySuite suite) {
        stack = Stack.of(suite.transport);
        shared = suite instanceof NettySharedTest;
        halfCloses = type.getSuperclass().getName().matches(".*(HalfClosed|ShutdownOutput).*");
        return subclasses
            .computeIfAbsent(type, this::aimed)
            .getDeclaredConstructors()[0]
            .newInstance(suite);
      }
      return type.getDeclaredConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new TestInstantiationException("Cannot make a " + type.getName(), e);
    }
  }

  /**
   * The echo and STARTTLS tests run handlers on an executor of their own, which is still taking a
   * pipeline apart when a test returns. If the loop then refuses its task, the executor's thread
   * dies and the next test fails, as on a stock loop. So those tests share a group that outlives
   * the executor.
   */
  @Override
  public void afterEach(ExtensionContext context) throws InterruptedException {
    Object test = context.getRequiredTestInstance();
    if (!(test instanceof SocketStartTlsTest || test instanceof SocketEchoTest)) {
      endGroup();
    }
  }

  @Override
  public void afterAll(ExtensionContext context) throws InterruptedException {
    endGroup();
  }

  private void endGroup() throws InterruptedException {
    EventLoopGroup used = takeGroup();
    if (used != null) {
      assertThat(used.shutdownGracefully(0, 5, TimeUnit.SECONDS).await(20, TimeUnit.SECONDS))
          .as("the group has ended")
          .isTrue();
    }
    List<Throwable> errors = List.copyOf(unhandled);
    unhandled.clear();
    assertThat(errors).as("errors that reached a loop").isEmpty();
  }

  private Class<?> aimed(Class<?> type) {
    return new ByteBuddy()
        .subclass(type)
        .method(named("newFactories"))
        .intercept(InvocationHandlerAdapter.of((test, method, none) -> List.of(factoryFor(test))))
        .method(named("newAllocators"))
        .intercept(InvocationHandlerAdapter.of((test, method, none) -> ALLOCATORS))
        .make()
        .load(type.getClassLoader(), ClassLoadingStrategy.UsingLookup.of(MethodHandles.lookup()))
        .getLoaded();
  }

  private Object factoryFor(Object test) {
    BootstrapFactory<ServerBootstrap> server =
        () -> new ServerBootstrap().group(group()).channel(stack.serverChannel());
    BootstrapFactory<Bootstrap> client =
        () -> new Bootstrap().group(group()).channel(stack.socketChannel());
    boolean ipv6 =
        test instanceof AbstractDatagramTest
            ? test instanceof DatagramUnicastIPv6Test
            : NetUtil.LOCALHOST instanceof Inet6Address;
    SocketProtocolFamily family = ipv6 ? SocketProtocolFamily.INET6 : SocketProtocolFamily.INET;
    ChannelFactory<DatagramChannel> channels = () -> stack.datagramChannel().apply(family);
    BootstrapFactory<Bootstrap> datagram =
        () -> new Bootstrap().group(group()).channelFactory(channels);

    if (test instanceof AbstractDatagramTest) {
      return new Pair<>(datagram, datagram);
    }
    if (test instanceof DatagramConnectedWriteExceptionTest) {
      return datagram;
    }
    if (test instanceof AbstractClientSocketTest) {
      return client;
    }
    return test instanceof AbstractServerSocketTest ? server : new Pair<>(server, client);
  }

  private synchronized EventLoopGroup group() {
    if (group == null) {
      group = stack.newGroup(LOOPS, unhandled::add);
      if (shared) {
        group.forEach(loop -> share(NettyLoop.engineOf((IoEventLoop) loop)));
      }
    }
    return group;
  }

  /** Flushes are held only under protocols that never half-close, so the others pose as HTTP. */
  private void share(Engine loop) {
    loop.poller().flushes().switchOn();
    if (!halfCloses) {
      loop.poller()
          .watch(channel -> channel.pipeline().addFirst(new HttpServerExpectContinueHandler()));
    }
  }

  private synchronized EventLoopGroup takeGroup() {
    EventLoopGroup used = group;
    group = null;
    return used;
  }

  private record Pair<S extends AbstractBootstrap<?, ?>, C extends AbstractBootstrap<?, ?>>(
      BootstrapFactory<S> server, BootstrapFactory<C> client)
      implements BootstrapComboFactory<S, C> {
    @Override
    public S newServerInstance() {
      return server.newInstance();
    }

    @Override
    public C newClientInstance() {
      return client.newInstance();
    }
  }
}
