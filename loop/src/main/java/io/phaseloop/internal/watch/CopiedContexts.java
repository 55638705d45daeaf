package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.CurrentRoute;
import io.phaseloop.internal.engine.CurrentRoute.Owner;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job in a shared Reactor pipeline may have a copy of its request's context, and so its route.
 * What runs once the job's signal has left that copy, such as the next job, is not the request's.
 */
final class CopiedContexts {
  /** The operators that may start a job when another has ended. */
  private static final Pattern QUEUE =
      Pattern.compile("reactor\\.core\\.publisher\\.Flux(ConcatMap|FlatMap|MergeSequential)");

  private static final Set<String> JOB_STARTS = Set.of("apply", "call", "subscribe");
  private static final Set<String> JOB_ENDS = Set.of("innerComplete", "innerError");

  private CopiedContexts() {}

  /** Whether the top frames of a stack, which this work has called, may have left such a copy. */
  static boolean mayHaveLeft(@Nullable Object work, StackTraceElement[] stack, int frames) {
    // From the top down, a queue's next job shows as its start, then the end of the job before it,
    // then that job's context write.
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
      } else if (type.equals(CurrentRoute.CONTEXT_WRITE) && Routes.SIGNALS.contains(method)) {
        contextWrites++;
        leavesForNextJob |= followsJob;
      }
    }
    int passed = contextWrites;
    Owner owner = Routes.ask(work, source -> source.ownerAfter(passed));
    return owner == Owner.OTHER || (owner != Owner.SAME_REQUEST && leavesForNextJob);
  }
}
