package io.phaseloop.bench.streams;

import io.phaseloop.bench.Comparison;
import io.phaseloop.bench.JmhRun;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Suite;
import java.util.List;

/** Which benchmarks face which peers, and the targets. */
public final class StreamSuites {
  private StreamSuites() {}

  public static Suite speed() {
    return new RatioTable(
        "Streams",
        List.of(
            objects("pipeTo"),
            objects("LoopFlux"),
            objects("LoopFlowable"),
            bytes("16 B", 16, "pipeTo"),
            bytes("1 KiB", 1024, "pipeTo"),
            bytes("64 KiB", 65_536, "pipeTo"),
            bytes("1 KiB, not copied,", 1024, "LoopFlux"),
            handOff("Flux", "flux", "`publishOn`"),
            handOff("Flowable", "flowable", "`observeOn`")));
  }

  public static Suite memory() {
    return new MemoryTable();
  }

  private static Comparison objects(String api) {
    return Comparison.of(
            "Object through three transforms, `" + api + "`",
            new JmhRun(StageBench.class, "objects", "api=" + api))
        .against("Node", new NodeRun("streams.js", "objects"), 3);
  }

  private static Comparison bytes(String chunk, int size, String api) {
    return Comparison.of(
            chunk + " through three stages, `" + api + "`",
            new JmhRun(StageBench.class, "bytes", "api=" + api, "size=" + size))
        .against("Node", new NodeRun("streams.js", "bytes", Integer.toString(size)), 2);
  }

  private static Comparison handOff(String type, String method, String operator) {
    return Comparison.of(
            "Object from another thread to a `" + type + "`, mark 256",
            new JmhRun(HandOffBench.class, method))
        .against("stock " + operator, new JmhRun(HandOffBench.class, method, "stock=true"), 1.5);
  }
}
