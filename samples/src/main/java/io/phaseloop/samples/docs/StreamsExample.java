package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A pipeline, a write that waits for room, and a stage of one's own. */
public final class StreamsExample {
  private StreamsExample() {}

  public static void main(String[] args) throws IOException {
    Path file = Files.writeString(Path.of(args[0], "names.txt"), "Ada\r\nGrace\n");

    Loop.run(
        loop ->
            Fs.createReadStream(file)
                .pipeThrough(TextStreams.lines())
                .pipeThrough(TransformStream.of((line, push) -> push.accept("Hello, " + line)))
                .pipeTo(WritableStream.of(System.out::println))
                .thenRun(() -> System.out.println("done")));

    Loop.run(StreamsExample::writeWithBackpressure);

    Loop.run(
        loop ->
            ReadableStream.from(List.of(1, 2, 3))
                .pipeThrough(new Sum())
                .pipeTo(WritableStream.of(System.out::println)));
  }

  private static void writeWithBackpressure(Loop loop) {
    WritableStream<String> sink =
        WritableStream.ofAsync(HighWaterMark.objects(2), word -> loop.immediate());

    System.out.println(sink.write("one"));
    System.out.println(sink.write("two"));
    sink.drained().thenRun(() -> sink.end("three"));
  }

  static final class Sum extends TransformStream<Integer, Long> {
    private long sum;

    Sum() {
      super(HighWaterMark.objects(), HighWaterMark.objects());
    }

    @Override
    protected void doTransform(Integer number, Callback done) {
      sum += number;
      done.done();
    }

    @Override
    protected void doFlush(Callback done) {
      push(sum);
      done.done();
    }
  }
}
