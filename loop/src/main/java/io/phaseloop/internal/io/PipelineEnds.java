package io.phaseloop.internal.io;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Gives a test the errors that reach the end of a Netty pipeline, where Netty only logs them. Netty
 * has no hook there, so a handler catches them, and moves itself to the end again whenever others
 * have been added after it. The loop's thread owns it.
 */
public final class PipelineEnds {
  private final Set<Channel> channels = new LinkedHashSet<>();
  private final End end = new End();
  private final Consumer<Throwable> test;

  public PipelineEnds(Consumer<Throwable> test) {
    this.test = test;
  }

  /**
   * Skips the library's own sockets: they pass no error on, and need their own handler to be last.
   */
  public void add(Channel channel) {
    if (!Poller.isGated(channel)) {
      channels.add(channel);
      stepBack(channel.pipeline());
    }
  }

  /**
   * Moves the handler to the end of every pipeline. An event that starts after it, such as an idle
   * timeout, would otherwise never pass it.
   */
  public void stepBack() {
    channels.removeIf(channel -> !channel.isRegistered());
    channels.forEach(channel -> stepBack(channel.pipeline()));
  }

  /**
   * Moves the handler to the end, and returns whether it had to. An event that is passing continues
   * from the old place, and so reaches the handler again.
   */
  private boolean stepBack(ChannelPipeline pipeline) {
    if (pipeline.last() == end) {
      return false;
    }
    if (pipeline.context(end) != null) {
      pipeline.remove(end);
    }
    pipeline.addLast(end);
    return true;
  }

  private final class End extends ChannelInboundHandlerAdapter {
    @Override
    public boolean isSharable() {
      return true;
    }

    @Override
    public void channelRegistered(ChannelHandlerContext context) {
      stepBack(context.pipeline());
      context.fireChannelRegistered();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      stepBack(context.pipeline());
      context.fireChannelRead(message);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      stepBack(context.pipeline());
      context.fireUserEventTriggered(event);
    }

    /** Whether a peer's close shows as a reset is the kernel's choice, and fails no test. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
      if (!stepBack(context.pipeline()) && !(error instanceof IOException)) {
        test.accept(error);
      }
      context.fireExceptionCaught(error);
    }
  }
}
