package io.phaseloop.samples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransferTest {
  private static final int MIB = 1024 * 1024;

  /** How long nothing must move for the pipeline to count as stopped. */
  private static final int STILL_TURNS = 2000;

  @TempDir Path directory;

  private final AtomicLong nanos = new AtomicLong();
  private final Meter meter = new Meter();
  private long bufferedAtStandstill;
  private long readAtStandstill;

  @Test
  void stallStopsTheFileReadsWithBoundedBuffers() throws Exception {
    Path file = directory.resolve("large");
    int size = 47 * MIB;
    String sha256 = HashFileTest.writeRandom(file, size);

    String digest =
        Loop.builder()
            .clock(nanos::get)
            .runAndGet(
                loop -> {
                  holdFirstStall(loop)
                      .thenRun(this::endStall)
                      .thenCompose(none -> until(loop, () -> meter.stalls == 2))
                      .thenRun(this::endStall);
                  return new Transfer(loop, meter).sha256(file);
                });

    assertThat(digest).isEqualTo(sha256);
    assertThat(readAtStandstill).isBetween(Transfer.BYTES_BETWEEN_STALLS, size - 8L * MIB);
    assertThat(meter.pauses).isPositive();
    assertThat(meter.stallsThatReachedReader).isPositive();
    assertThat(bufferedAtStandstill).isGreaterThan(MIB / 4);
    assertThat(meter.mostBuffered).isGreaterThanOrEqualTo(bufferedAtStandstill);
    assertThat(meter.mostBuffered - meter.mostBufferedInKernel).isBetween(1L, 4L * MIB);
    assertThat(meter.bytesHashed).isEqualTo(size);
    assertThat(meter.bytesBuffered()).isZero();
  }

  @Test
  void smallFileIsAllThatIsEverBuffered() throws Exception {
    Path file = directory.resolve("small");
    HashFileTest.writeRandom(file, 1234);

    Loop.runAndGet(loop -> new Transfer(loop, meter).sha256(file));

    assertThat(meter.mostBuffered).isEqualTo(1234);
    assertThat(meter.stalls).isZero();
  }

  /** The clock stands still, so the stall lasts for as long as anything could still be read. */
  private Promise<Void> holdFirstStall(Loop loop) {
    int[] stillTurns = {0};
    return until(
        loop,
        () -> {
          long read = meter.bytesHashed + meter.bytesBuffered();
          boolean still = meter.stalled && meter.isReaderHeldBack() && read == readAtStandstill;
          readAtStandstill = read;
          bufferedAtStandstill = meter.bytesBuffered();
          stillTurns[0] = still ? stillTurns[0] + 1 : 0;
          return stillTurns[0] == STILL_TURNS;
        });
  }

  private void endStall() {
    nanos.addAndGet(MILLISECONDS.toNanos(Transfer.STALL_MILLIS));
  }

  private static Promise<Void> until(Loop loop, BooleanSupplier condition) {
    return Promise.whileTrue(() -> !condition.getAsBoolean(), loop::immediate);
  }
}
