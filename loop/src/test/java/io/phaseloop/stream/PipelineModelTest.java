package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.internal.bridge.DemandWindow;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/**
 * Random pipelines against a model: the sink gets the source's bytes, each raised by one per
 * transform, or a prefix of them and one failure; every stage closes once and stays in its bounds.
 */
class PipelineModelTest {
  private static final int LARGEST_CHUNK = 40;

  @Test
  void randomPipelinesFollowTheModel() {
    int succeeded = 0;
    int runs = Integer.getInteger("phaseloop.model.runs", 4000);
    for (int seed = 0; seed < runs; seed++) {
      Run run = new Run(seed);
      try {
        Loop.run(run::build);
        run.verify();
      } catch (Throwable error) {
        throw new AssertionError("Seed " + seed + ": " + run.plan, error);
      }
      succeeded += run.error == null ? 1 : 0;
    }
    assertThat(succeeded).isBetween(runs / 3, runs * 9 / 10);
  }

  private static final class Run {
    private final Random random;
    private final byte[] data;
    private final RuntimeException injected = new RuntimeException("injected");
    private final AbortController controller = new AbortController();
    private final List<String> plan = new ArrayList<>();
    private final List<AbstractStream> stages = new ArrayList<>();
    private final List<Runnable> boundChecks = new ArrayList<>();
    private final List<String> violations = new ArrayList<>();
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();
    private final int[] releases = new int[16];
    private final int[] closes = new int[16];
    private final int troubleAtStep;
    private Loop loop;
    private int steps;
    private int transforms;
    private boolean bridged;
    private boolean troubled;
    private int outcomes;
    private Throwable error;

    Run(int seed) {
      random = new Random(seed * 0x9E3779B97F4A7C15L);
      data = new byte[random.nextInt(1500)];
      random.nextBytes(data);
      troubleAtStep = random.nextBoolean() ? random.nextInt(200) : -1;
    }

    void build(Loop running) {
      loop = running;
      ReadableStream<ByteBuffer> tail = add("source", new Source(), 1);
      for (int left = random.nextInt(5); left > 0; left--) {
        switch (random.nextInt(4)) {
          case 0 -> {
            bridged = true;
            tail =
                add("bridge", ReadableStream.from(tail.toPublisher(), mark()), DemandWindow.BATCH);
          }
          case 1 -> {
            bridged = true;
            Raiser stage = add("subscribed transform", new Raiser(), DemandWindow.BATCH);
            tail.toPublisher().subscribe(stage.toSubscriber());
            tail = stage;
          }
          default -> tail = tail.pipeThrough(add("transform", new Raiser(), 1));
        }
      }
      Promise<Void> outcome = tail.pipeTo(add("sink", new Sink(), 1), controller.signal());
      outcome.whenSettled(done -> settled(null), this::settled);
    }

    void verify() {
      assertThat(violations).isEmpty();
      assertThat(outcomes).as("outcomes").isEqualTo(1);
      byte[] expected = data.clone();
      for (int i = 0; i < expected.length; i++) {
        expected[i] = (byte) (expected[i] + transforms);
      }
      int length = error == null ? data.length : received.size();
      assertThat(received.toByteArray()).isEqualTo(Arrays.copyOf(expected, length));
      if (error != null) {
        assertThat(troubled).as("trouble before %s", error).isTrue();
        assertThat(StreamFixture.name(error)).isIn("injected", "ABORT_ERR", "PREMATURE_CLOSE");
      }
      for (int i = 0; i < stages.size(); i++) {
        assertThat(closes[i]).as("closes of stage %d", i).isEqualTo(1);
        assertThat(releases[i])
            .as("releases of stage %d", i)
            .isEqualTo(plan.get(i).equals("bridge") ? 0 : 1);
      }
    }

    private void settled(Throwable outcome) {
      outcomes++;
      error = outcome;
      // A cancel does not wait for what is upstream of a bridge.
      if (!bridged && !stages.stream().allMatch(LoopStream::isClosed)) {
        violations.add("the outcome came before every stage had closed");
      }
    }

    private <S extends AbstractStream> S add(String kind, S stage, int extraChunks) {
      int index = stages.size();
      plan.add(kind);
      stages.add(stage);
      stage.onClose(() -> closes[index]++);
      if (stage instanceof ReadableStream<?> side) {
        int extra = kind.equals("bridge") ? extraChunks : 1;
        boundChecks.add(
            () -> bound(index, side.readableLength(), side.readableHighWaterMark(), extra));
      }
      if (stage instanceof WritableStream<?> side) {
        boundChecks.add(
            () -> bound(index, side.writableLength(), side.writableHighWaterMark(), extraChunks));
      }
      return stage;
    }

    private void bound(int index, long held, int mark, int extraChunks) {
      if (held > mark + (long) extraChunks * LARGEST_CHUNK) {
        violations.add("stage %d holds %d with a mark of %d".formatted(index, held, mark));
      }
    }

    private HighWaterMark<ByteBuffer> mark() {
      return HighWaterMark.bytes(new int[] {0, 1, 16, 100, 700}[random.nextInt(5)]);
    }

    /** Runs an action now, or at some later point of the loop. */
    private void sometime(int laziness, Runnable action) {
      switch (random.nextInt(4) < laziness ? random.nextInt(4) : -1) {
        case 0 -> loop.nextTick(action);
        case 1 -> loop.queueMicrotask(action);
        case 2 -> loop.setImmediate(action);
        case 3 -> loop.execute(action);
        default -> action.run();
      }
    }

    /** Called at each step of each stage. Returns the error, if the step is to fail. */
    private Throwable step() {
      boundChecks.forEach(Runnable::run);
      AbstractStream anyStage = stages.get(random.nextInt(stages.size()));
      if (random.nextInt(20) == 0 && anyStage instanceof ReadableStream<?> readable) {
        readable.pause();
        sometime(4, readable::resume);
      }
      if (steps++ != troubleAtStep) {
        return null;
      }
      troubled = true;
      switch (random.nextInt(4)) {
        case 0 -> sometime(2, controller::abort);
        case 1 -> sometime(2, anyStage::destroy);
        case 2 -> sometime(2, () -> anyStage.destroy(injected));
        default -> {
          return injected;
        }
      }
      return null;
    }

    private void release(AbstractStream stage, Callback done) {
      releases[stages.indexOf(stage)]++;
      sometime(2, done::done);
    }

    private final class Source extends ReadableStream<ByteBuffer> {
      private final int laziness = random.nextInt(5);
      private int position;

      Source() {
        super(mark());
      }

      @Override
      protected void doRead() {
        sometime(laziness, this::produce);
      }

      private void produce() {
        boolean eager = random.nextBoolean();
        boolean room;
        do {
          if (step() != null) {
            destroy(injected);
            return;
          }
          if (position == data.length) {
            pushEnd();
            return;
          }
          int size = Math.min(random.nextInt(LARGEST_CHUNK + 1), data.length - position);
          position += size;
          room = push(ByteBuffer.wrap(data, position - size, size));
        } while (room && eager);
      }

      @Override
      protected void doDestroy(Throwable cause, Callback done) {
        release(this, done);
      }
    }

    private final class Raiser extends TransformStream<ByteBuffer, ByteBuffer> {
      private final int laziness = random.nextInt(5);

      Raiser() {
        super(mark(), mark());
        transforms++;
      }

      @Override
      protected void doTransform(ByteBuffer chunk, Callback done) {
        sometime(laziness, () -> raise(chunk, done));
      }

      private void raise(ByteBuffer chunk, Callback done) {
        Throwable trouble = step();
        if (trouble != null || !chunk.hasRemaining()) {
          done.done(trouble);
          return;
        }
        byte[] part = new byte[random.nextBoolean() ? chunk.remaining() : chunk.remaining() / 2];
        for (int i = 0; i < part.length; i++) {
          part[i] = (byte) (chunk.get() + 1);
        }
        boolean room = push(ByteBuffer.wrap(part));
        if (room || !chunk.hasRemaining()) {
          raise(chunk, done);
        } else {
          whenRoom(() -> raise(chunk, done));
        }
      }

      @Override
      protected void doFlush(Callback done) {
        sometime(laziness, () -> done.done(step()));
      }

      @Override
      protected void doDestroy(Throwable cause, Callback done) {
        release(this, done);
      }
    }

    private final class Sink extends AbstractWritableStream<ByteBuffer> {
      private final int laziness = random.nextInt(5);
      private final boolean vectored = random.nextBoolean();

      Sink() {
        super(mark());
      }

      @Override
      protected void doWrite(ByteBuffer chunk, Callback done) {
        take(List.of(chunk), done);
      }

      @Override
      protected void doWritev(List<ByteBuffer> chunks, Callback done) throws Exception {
        if (vectored) {
          take(chunks, done);
        } else {
          super.doWritev(chunks, done);
        }
      }

      private void take(List<ByteBuffer> chunks, Callback done) {
        if (isDestroyed()) {
          violations.add("a write followed destroy");
        }
        for (ByteBuffer chunk : chunks) {
          while (chunk.hasRemaining()) {
            received.write(chunk.get());
          }
        }
        sometime(laziness, () -> done.done(step()));
      }

      @Override
      protected void doDestroy(Throwable cause, Callback done) {
        release(this, done);
      }
    }
  }
}
