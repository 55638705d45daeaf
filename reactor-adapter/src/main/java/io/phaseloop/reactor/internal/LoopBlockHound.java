package io.phaseloop.reactor.internal;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.StockThread;
import java.util.List;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** Tells BlockHound which threads run loops, and where a loop may wait. */
public final class LoopBlockHound implements BlockHoundIntegration {
  /** An allowance covers all that a method calls, so none of these may reach users' callbacks. */
  private static final List<String> ALLOWED =
      List.of(
          // Waiting for work, or for another thread's next few instructions.
          "internal.engine.PollPhase#await",
          "internal.engine.SpinCredit#pause",
          "internal.engine.WindDown#nap",
          "internal.stepping.Stepper#nap",
          "internal.handoff.Backoff#pause",
          "internal.handoff.Backoff#standBack",
          "internal.handoff.Doorbell#awaitRingers",
          // Once: loading a native library, reading the system's settings.
          "ErrorCode#translated",
          "Transport#best",
          "Transport#unavailabilityCause",
          "internal.io.Poller#register",
          "internal.engine.CpuQuota#applies",
          "internal.util.Logging#prepare",
          "crypto.Algorithms#digest",
          "crypto.Algorithms#hmac",
          // As in Node, a watch begins and ends inside the call.
          "fs.ChangeQueue#start",
          "fs.ChangeQueue#stop",
          // A loop's meters come before its first callback, and go after its last.
          "reactor.MetricsBinding#changed",
          // Logging.
          "net.Server#log",
          "reactor.MetricsBinding#log",
          "http.HttpServer#log",
          "internal.engine.Faults#unhandled");

  /** Socket events are delivered inside the wait. */
  private static final String DISALLOWED = "internal.engine.PollPhase#deliver";

  public LoopBlockHound() {}

  @Override
  public void applyTo(BlockHound.Builder builder) {
    builder.nonBlockingThreadPredicate(others -> others.or(LoopBlockHound::mustNotBlock));
    // Any thread may later call Loop.run, so BlockHound must ask at each blocking call.
    builder.addDynamicThreadPredicate(thread -> true);
    ALLOWED.forEach(method -> builder.allowBlockingCallsInside(owner(method), name(method)));
    builder.disallowBlockingCallsInside(owner(DISALLOWED), name(DISALLOWED));
  }

  /** BlockHound watches Reactor's stock threads and Netty's, but not RxJava's. */
  private static boolean mustNotBlock(Thread thread) {
    return Engine.refusesBlocking(thread, StockThread.REACTOR)
        || Engine.refusesBlocking(thread, StockThread.NETTY);
  }

  private static String owner(String method) {
    return "io.phaseloop." + method.substring(0, method.indexOf('#'));
  }

  private static String name(String method) {
    return method.substring(method.indexOf('#') + 1);
  }
}
