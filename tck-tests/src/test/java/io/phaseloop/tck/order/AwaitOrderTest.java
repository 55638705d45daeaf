package io.phaseloop.tck.order;

import static io.phaseloop.tck.order.NodeOrderTest.LIMIT;
import static io.phaseloop.tck.order.NodeOrderTest.assertNodesTraces;

import io.phaseloop.Loop;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** {@link NodeOrderTest} for scenarios with async functions, whose traces are those of Node 24. */
@EnabledIf("io.phaseloop.Promise#isAsyncSupported")
class AwaitOrderTest {
  @Test
  void asyncFunctionsResumeWhenNodesDo() throws IOException {
    assertNodesTraces(new Replayer(Loop.builder(), LIMIT), "async.jsonl");
  }

  @Test
  void stallsChangeNoTrace() throws IOException {
    assertNodesTraces(
        new Replayer(Loop.builder(), LIMIT, loop -> {}, NodeOrderTest::maybeStall), "async.jsonl");
  }
}
