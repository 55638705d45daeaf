package io.phaseloop.bench.pool;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystem;
import io.vertx.core.file.FileSystemOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** A home thread with a pool. Calls are made on that thread, and their answers come back to it. */
interface Offload {
  /** The answer of a call that failed. */
  long FAILED = -1;

  /** The size of our files lane and of Node's pool. */
  int THREADS = 4;

  /** The way in, from any thread. */
  void execute(Runnable task);

  /** Answers 1. */
  void emptyJob(LongConsumer answer);

  /** Answers the number of bytes read. */
  void readFile(Path file, LongConsumer answer);

  /** Answers the size. */
  void stat(Path file, LongConsumer answer);

  static Offload open(String engine) {
    return switch (engine) {
      case "phaseloop" -> new OnLoop();
      case "vertx" -> new OnVertx();
      case "boundedElastic" -> new OnReactor();
      default -> throw new IllegalArgumentException(engine);
    };
  }

  /** Vert.x without the class loader switch and the search of the class path for each file. */
  static Vertx vertx() {
    return Vertx.vertx(
        new VertxOptions()
            .setEventLoopPoolSize(1)
            .setWorkerPoolSize(THREADS)
            .setInternalBlockingPoolSize(THREADS)
            .setPreferNativeTransport(true)
            .setDisableTCCL(true)
            .setUseDaemonThread(true)
            .setFileSystemOptions(
                new FileSystemOptions()
                    .setClassPathResolvingEnabled(false)
                    .setFileCachingEnabled(false)));
  }

  final class OnLoop implements Offload {
    private final Loop loop = Loop.builder().daemon(true).start("phaseloop");
    private final Lane lane = loop.pool().cpu();

    @Override
    public void execute(Runnable task) {
      loop.execute(task);
    }

    @Override
    public void emptyJob(LongConsumer answer) {
      lane.submit(() -> 1L).whenSettled(answer::accept, error -> answer.accept(FAILED));
    }

    @Override
    public void readFile(Path file, LongConsumer answer) {
      Fs.readFile(file)
          .whenSettled(bytes -> answer.accept(bytes.remaining()), error -> answer.accept(FAILED));
    }

    @Override
    public void stat(Path file, LongConsumer answer) {
      Fs.stat(file)
          .whenSettled(stats -> answer.accept(stats.size()), error -> answer.accept(FAILED));
    }
  }

  final class OnVertx implements Offload {
    private final Context context = vertx().getOrCreateContext();
    private final FileSystem files = context.owner().fileSystem();

    @Override
    public void execute(Runnable task) {
      context.runOnContext(nothing -> task.run());
    }

    @Override
    public void emptyJob(LongConsumer answer) {
      context
          .executeBlocking(() -> 1L, false)
          .onComplete((one, error) -> answer.accept(error == null ? one : FAILED));
    }

    @Override
    public void readFile(Path file, LongConsumer answer) {
      files
          .readFile(file.toString())
          .onComplete((bytes, error) -> answer.accept(error == null ? bytes.length() : FAILED));
    }

    @Override
    public void stat(Path file, LongConsumer answer) {
      files
          .props(file.toString())
          .onComplete((props, error) -> answer.accept(error == null ? props.size() : FAILED));
    }
  }

  /** The bare schedulers, which cost less than {@code subscribeOn} and {@code publishOn}. */
  final class OnReactor implements Offload {
    private final Scheduler home = Schedulers.newSingle("home", true);
    private final Scheduler pool =
        Schedulers.newBoundedElastic(THREADS, 100_000, "elastic", 60, true);

    @Override
    public void execute(Runnable task) {
      home.schedule(task);
    }

    @Override
    public void emptyJob(LongConsumer answer) {
      offload(() -> 1L, answer::accept, answer);
    }

    @Override
    public void readFile(Path file, LongConsumer answer) {
      offload(() -> Files.readAllBytes(file), bytes -> answer.accept(bytes.length), answer);
    }

    @Override
    public void stat(Path file, LongConsumer answer) {
      offload(
          () -> Files.readAttributes(file, BasicFileAttributes.class),
          attributes -> answer.accept(attributes.size()),
          answer);
    }

    private <T> void offload(Callable<T> job, Consumer<T> onValue, LongConsumer onFailure) {
      pool.schedule(
          () -> {
            try {
              T value = job.call();
              home.schedule(() -> onValue.accept(value));
            } catch (Exception e) {
              home.schedule(() -> onFailure.accept(FAILED));
            }
          });
    }
  }
}
