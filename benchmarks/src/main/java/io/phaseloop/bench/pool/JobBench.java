package io.phaseloop.bench.pool;

import io.phaseloop.bench.Finish;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Trips to a pool and back, per trip. Each answer starts the next, so a fixed number are out. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class JobBench {
  private static final int TRIPS = 8_192;

  @Param("phaseloop")
  public String engine;

  @Param("64")
  public int inFlight;

  /** From {@link Inputs#smallFiles}. */
  @Param(".")
  public String directory;

  private final Finish finish = new Finish();
  private Offload offload;
  private List<Path> files;

  @Setup
  public void open() {
    offload = Offload.open(engine);
    files = Inputs.smallFilesIn(Path.of(directory));
  }

  @Benchmark
  @OperationsPerInvocation(TRIPS)
  public void emptyJob() {
    new Batch((file, answer) -> offload.emptyJob(answer)).expect(1);
  }

  @Benchmark
  @OperationsPerInvocation(TRIPS)
  public void readFile() {
    new Batch(offload::readFile).expect(Inputs.SMALL_FILE_BYTES);
  }

  @Benchmark
  @OperationsPerInvocation(TRIPS)
  public void stat() {
    new Batch(offload::stat).expect(Inputs.SMALL_FILE_BYTES);
  }

  /** The home thread's, until the finish. */
  private final class Batch implements LongConsumer {
    private final BiConsumer<Path, LongConsumer> call;
    private int started;
    private int answered;
    private long sum;

    Batch(BiConsumer<Path, LongConsumer> call) {
      this.call = call;
    }

    void expect(long eachAnswer) {
      offload.execute(
          () -> {
            while (started < inFlight) {
              startOne();
            }
          });
      finish.await();
      Inputs.check(sum, eachAnswer * TRIPS);
    }

    @Override
    public void accept(long answer) {
      sum += answer;
      if (++answered == TRIPS) {
        finish.run();
      } else if (started < TRIPS) {
        startOne();
      }
    }

    private void startOne() {
      call.accept(files.get(started++ % Inputs.SMALL_FILES), this);
    }
  }
}
