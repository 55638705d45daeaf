package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.CurrentRoute.Owner;
import io.phaseloop.internal.engine.CurrentRoute.Source;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job in a shared Reactor pipeline may have a copy of its request's context, and so its route.
 * What runs once the job's signal has left that copy, such as the next job, is not the request's.
 */
final class CopiedContexts {
  private static final String CONTEXT_WRITE =
      "reactor.core.publisher.FluxContextWrite$ContextWriteSubscriber";

  /** The operators that may start a job when another has ended. */
  private static final Pattern QUEUE =
      Pattern.compile("reactor\\.core\\.publisher\\.Flux(ConcatMap|FlatMap|MergeSequential)");

  private static final Set<String> JOB_STARTS = Set.of("apply", "call", "subscribe");
  private static final Set<String> JOB_ENDS = Set.of("innerComplete", "innerError");

  private CopiedContexts() {}

  /** Whether the top frames of a stack, which this work has called, may have left such a copy. */
  static boolean areLeft(@Nullable Object work, StackTraceElement[] stack, int frames) {
    int contextWrites = 0;
    boolean startsJob = false;
    boolean followsJob = false;
    boolean leavesForNextJob = false;
    for (int i = 1; i < frames; i++) {
      String type = stack[i].getClassName();
      String method = stack[i].getMethodName();
      if (QUEUE.matcher(type).lookingAt()) {
        startsJob |= JOB_STARTS.contains(stack[i - 1].getMethodName());
        followsJob |= startsJob && JOB_ENDS.contains(method);
      } else if (type.equals(CONTEXT_WRITE) && Routes.SIGNALS.contains(method)) {
        contextWrites++;
        leavesForNextJob |= followsJob;
      }
    }
    Owner owner = ownerAfter(work, contextWrites);
    return owner == Owner.OTHER || (owner == Owner.UNKNOWN && leavesForNextJob);
  }

  private static Owner ownerAfter(@Nullable Object work, int contextWrites) {
    try {
      return work instanceof Source source ? source.ownerAfter(contextWrites) : Owner.UNKNOWN;
    } catch (RuntimeException changing) {
      return Owner.UNKNOWN; // The pipeline belongs to another thread.
    }
  }
}
