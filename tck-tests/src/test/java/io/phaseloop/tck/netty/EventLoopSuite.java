package io.phaseloop.tck.netty;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ReflectiveChannelFactory;
import io.netty.channel.ServerChannel;
import io.netty.testsuite.transport.AbstractSingleThreadEventLoopTest;
import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/**
 * Netty's tests of an event loop. Its three tests of the channel iterator skip themselves, since
 * that belongs to Netty's own class of loop.
 */
abstract class EventLoopSuite extends AbstractSingleThreadEventLoopTest {
  private static final String NO_SCALING = "A group has a fixed number of loops";
  private static final int ATTEMPTS = 3;

  private final Stack stack;
  private final List<EventLoopGroup> groups = new ArrayList<>();
  private final List<Throwable> unhandled = new CopyOnWriteArrayList<>();

  EventLoopSuite(Stack stack) {
    this.stack = stack;
  }

  @AfterEach
  void everyGroupEnds() throws InterruptedException {
    for (EventLoopGroup group : groups) {
      assertThat(group.shutdownGracefully(0, 5, SECONDS).await(20, SECONDS)).isTrue();
    }
    assertThat(unhandled).isEmpty();
  }

  @Override
  protected EventLoopGroup newEventLoopGroup() {
    EventLoopGroup group = stack.newGroup(2, unhandled::add);
    groups.add(group);
    return group;
  }

  @Override
  protected EventLoopGroup newAutoScalingEventLoopGroup() {
    return null;
  }

  @Override
  protected Channel newChannel() {
    return new ReflectiveChannelFactory<>(stack.socketChannel()).newChannel();
  }

  @Override
  protected Class<? extends ServerChannel> serverChannelClass() {
    return stack.serverChannel();
  }

  @Test
  @Override
  public void shutdownBeforeStart() {
    onABusyMachine(super::shutdownBeforeStart);
  }

  @Test
  @Override
  public void shutdownGracefullyZeroQuietBeforeStart() {
    onABusyMachine(super::shutdownGracefullyZeroQuietBeforeStart);
  }

  @Test
  @Override
  public void shutdownGracefullyBeforeStart() {
    onABusyMachine(super::shutdownGracefullyBeforeStart);
  }

  @Test
  @Override
  public void gracefulShutdownAfterStart() {
    onABusyMachine(super::gracefulShutdownAfterStart);
  }

  @Test
  @Disabled("Listens on every interface. The next test does the same on loopback")
  @Override
  public void testShutdownGracefullyNoQuietPeriod() {}

  @Test
  void anOpenServerDoesNotHoldUpShutdown() throws InterruptedException {
    EventLoopGroup group = newEventLoopGroup();
    Channel server =
        new ServerBootstrap()
            .group(group)
            .channel(serverChannelClass())
            .childHandler(new ChannelInboundHandlerAdapter())
            .bind(NetUtil.LOCALHOST, 0)
            .sync()
            .channel();

    assertThat(group.shutdownGracefully(0, 1, MINUTES).await(20, SECONDS)).isTrue();
    assertThat(group.isTerminated()).isTrue();
    assertThat(server.isOpen()).isFalse();
  }

  @Test
  @Disabled("Casts the loop to Netty's own class")
  @Override
  public void testChannelsRegistered() {}

  @Test
  @Disabled(NO_SCALING)
  @Override
  public void testAutoScalingEventLoopGroupCanScaleDownAndBeUsed() {}

  @Test
  @Disabled(NO_SCALING)
  @Override
  public void testSubmittingTaskWakesUpSuspendedExecutor() {}

  /**
   * For tests that give a shutdown 200 or 300 ms to spare, which one stall of the machine uses up.
   * A loop that hangs in any attempt still fails {@link #everyGroupEnds}.
   */
  private static void onABusyMachine(Executable test) {
    for (int attempt = 1; ; attempt++) {
      try {
        test.execute();
        return;
      } catch (Throwable thrown) {
        if (attempt == ATTEMPTS || !(thrown instanceof AssertionError)) {
          throw new AssertionError("Failed in attempt " + attempt, thrown);
        }
      }
    }
  }
}
