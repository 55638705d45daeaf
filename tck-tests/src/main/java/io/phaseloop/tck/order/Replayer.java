package io.phaseloop.tck.order;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/**
 * Runs scenarios, each on a fresh loop and thread.
 *
 * @param setUp called on the loop before the main script
 * @param beforeEachOp a place for stalls, on which no trace may depend
 */
record Replayer(LoopBuilder options, Duration limit, Consumer<Loop> setUp, Runnable beforeEachOp) {
  Replayer(LoopBuilder options, Duration limit) {
    this(options, limit, loop -> {}, () -> {});
  }

  /**
   * The labels that the scenario logs.
   *
   * @throws ScenarioException if it is malformed or outlasts the limit
   */
  List<String> trace(JsonNode scenario) {
    if (!scenario.has("main")) {
      throw new ScenarioException("expected an object with a list of ops under \"main\"");
    }
    List<Op> main = Op.listOf(scenario.get("main"));
    CompletableFuture<List<String>> result = new CompletableFuture<>();
    Interpreter interpreter = new Interpreter(result, beforeEachOp);
    Thread thread = new Thread(() -> interpreter.runMain(options, setUp, main), "scenario");
    thread.setDaemon(true);
    thread.start();
    try {
      return result.orTimeout(limit.toNanos(), NANOSECONDS).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof ScenarioException own
          ? own
          : new ScenarioException("the loop had not ended after " + limit.toMillis() + " ms", e);
    }
  }
}
