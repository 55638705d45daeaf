package io.phaseloop.bench.scheduling;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.phaseloop.Loop;
import io.phaseloop.Timer;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Makes a {@link Lane} of each API on each engine. They live as long as the benchmark's fork. */
final class Lanes {
  private static final ThreadFactory DAEMONS = new DefaultThreadFactory("peer", true);

  private Lanes() {}

  /** The engine is "phaseloop", "stock" or "netty". */
  static Lane open(String api, String engine) {
    return switch (api) {
      case "reactor" -> new ReactorLane(reactor(engine));
      case "rxjava" -> new RxLane(rxJava(engine));
      case "netty" ->
          new NettyLane(listening(engine.equals("phaseloop") ? loop().asNetty() : nettyLoop()));
      case "node" -> new NodeLane(loop());
      case "vertx" -> new VertxLane(vertx());
      default -> throw new IllegalArgumentException(api);
    };
  }

  static Loop loop() {
    return Loop.builder().daemon(true).start("phaseloop");
  }

  static EventLoop nettyLoop() {
    return new MultiThreadIoEventLoopGroup(
            1,
            DAEMONS,
            Epoll.isAvailable()
                ? EpollIoHandler.newFactory()
                : KQueue.isAvailable() ? KQueueIoHandler.newFactory() : NioIoHandler.newFactory())
        .next();
  }

  /** Opens an idle socket on a loop. With none, ours parks and never polls, unlike its peers. */
  static EventLoop listening(EventLoop loop) {
    ServerChannel channel =
        Epoll.isAvailable()
            ? new EpollServerSocketChannel()
            : KQueue.isAvailable() ? new KQueueServerSocketChannel() : new NioServerSocketChannel();
    loop.register(channel).syncUninterruptibly();
    channel.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)).syncUninterruptibly();
    return loop;
  }

  static Context vertx() {
    VertxOptions options =
        new VertxOptions()
            .setEventLoopPoolSize(1)
            .setPreferNativeTransport(true)
            .setDisableTCCL(true)
            .setUseDaemonThread(true);
    return Vertx.vertx(options).getOrCreateContext();
  }

  static Scheduler reactor(String engine) {
    return switch (engine) {
      case "phaseloop" -> LoopSchedulers.from(loop());
      case "installed" -> {
        var unused = LoopSchedulers.install();
        yield Schedulers.single();
      }
      case "stock" -> Schedulers.newParallel("stock", 1, true);
      case "netty" -> Schedulers.fromExecutorService(nettyLoop());
      default -> throw new IllegalArgumentException(engine);
    };
  }

  static io.reactivex.rxjava3.core.Scheduler rxJava(String engine) {
    return switch (engine) {
      case "phaseloop" -> LoopRxSchedulers.from(loop());
      case "installed" -> {
        var unused = LoopRxSchedulers.install();
        yield io.reactivex.rxjava3.schedulers.Schedulers.single();
      }
      case "stock" -> RxJavaPlugins.createSingleScheduler(DAEMONS);
      case "netty" -> io.reactivex.rxjava3.schedulers.Schedulers.from(nettyLoop());
      default -> throw new IllegalArgumentException(engine);
    };
  }

  private record ReactorLane(Scheduler scheduler) implements Lane {
    @Override
    public void submit(Runnable task) {
      scheduler.schedule(task);
    }

    @Override
    public Object setTimer(Runnable task, int delayMillis) {
      return scheduler.schedule(task, delayMillis, MILLISECONDS);
    }

    @Override
    public void cancel(Object timer) {
      ((Disposable) timer).dispose();
    }
  }

  private record RxLane(io.reactivex.rxjava3.core.Scheduler scheduler) implements Lane {
    @Override
    public void submit(Runnable task) {
      scheduler.scheduleDirect(task);
    }

    @Override
    public Object setTimer(Runnable task, int delayMillis) {
      return scheduler.scheduleDirect(task, delayMillis, MILLISECONDS);
    }

    @Override
    public void cancel(Object timer) {
      ((io.reactivex.rxjava3.disposables.Disposable) timer).dispose();
    }
  }

  private record NettyLane(EventLoop loop) implements Lane {
    @Override
    public void submit(Runnable task) {
      loop.execute(task);
    }

    @Override
    public Future<?> setTimer(Runnable task, int delayMillis) {
      return loop.schedule(task, delayMillis, MILLISECONDS);
    }

    @Override
    public void cancel(Object timer) {
      ((Future<?>) timer).cancel(false);
    }
  }

  private record NodeLane(Loop loop) implements Lane {
    @Override
    public void submit(Runnable task) {
      loop.execute(task);
    }

    @Override
    public Object setTimer(Runnable task, int delayMillis) {
      return loop.setTimeout(task, Duration.ofMillis(delayMillis));
    }

    @Override
    public void cancel(Object timer) {
      ((Timer) timer).cancel();
    }
  }

  private record VertxLane(Context context) implements Lane {
    @Override
    public void submit(Runnable task) {
      context.runOnContext(nothing -> task.run());
    }

    @Override
    public Object setTimer(Runnable task, int delayMillis) {
      return context.owner().setTimer(delayMillis, id -> task.run());
    }

    @Override
    public void cancel(Object timer) {
      context.owner().cancelTimer((Long) timer);
    }
  }
}
