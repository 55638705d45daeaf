package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.ReadableStream;
import java.math.BigInteger;
import java.util.List;

/** A worker as a stage of a pipeline. */
public final class WorkerExample {
  private WorkerExample() {}

  public static void main(String[] args) {
    Loop.run(
        loop -> {
          Worker<BigInteger, BigInteger> primes =
              Worker.start("primes", port -> port.onData(n -> port.write(n.nextProbablePrime())));

          ReadableStream.from(List.of(BigInteger.TEN, BigInteger.TEN.pow(12)))
              .pipeThrough(primes)
              .toList()
              .thenAccept(System.out::println);
        });
  }
}
