package io.phaseloop.samples.docs;

import io.phaseloop.WorkerPool;
import io.phaseloop.reactor.LoopSchedulers;
import java.nio.file.Files;
import java.nio.file.Path;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Blocking work of a Reactor pipeline, on a lane. */
public final class LaneSchedulerExample {
  private LaneSchedulerExample() {}

  public static void main(String[] args) {
    Path directory = Path.of(args[0]);
    Scheduler blocking = LoopSchedulers.from(WorkerPool.shared().blocking());
    Mono<Long> free =
        Mono.fromCallable(() -> Files.getFileStore(directory).getUsableSpace())
            .subscribeOn(blocking);
    System.out.println(free.block());
  }
}
