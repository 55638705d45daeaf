package io.phaseloop.internal.engine;

import io.netty.channel.IoHandle;
import io.phaseloop.internal.timer.TimerNode;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Lists what makes {@link Engine#isAlive} true, for {@code keptAliveBy}. Used on the loop's thread.
 */
public record KeepAliveSources(Engine engine) {
  /** The referenced timers in the order they will fire, each with the nanoseconds it has left. */
  public void forEachTimer(ObjLongConsumer<TimerNode> action) {
    engine.timers().forEachReferenced(action);
  }

  public List<ImmediateNode> immediates() {
    return engine.immediates().referenced();
  }

  public List<IoHandle> channels() {
    return engine.poller().referencedHandles();
  }

  public List<Handle> handles() {
    return engine.handles().open.snapshot().stream().filter(Handle::isReferenced).toList();
  }

  /**
   * Each job with its description. Outside debug mode jobs are only counted, so the job is null.
   */
  public void forEachJob(BiConsumer<@Nullable Completion, String> action) {
    CreationSites creationSites = engine.creationSites();
    if (creationSites != null) {
      creationSites.jobs.forEach(action);
    }
    TestDriver test = engine.testDriver();
    int unnamed =
        (creationSites == null ? engine.jobs().inFlight() : 0)
            + (test == null ? 0 : test.detachedJobs());
    for (int i = 0; i < unnamed; i++) {
      action.accept(null, "pool job");
    }
  }

  public int tasks() {
    return engine.tasks().size();
  }

  public int callbacks() {
    return engine.callbacks().queued();
  }
}
