package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.TextStreams;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file's lines as a {@code Flowable}. */
public final class FlowableExample {
  private FlowableExample() {}

  public static void main(String[] args) throws IOException {
    Path log = Files.writeString(Path.of(args[0], "in.log"), "INFO up\nERROR down\n");
    try (Loop loop = Loop.start("files")) {
      Single<Long> errors =
          LoopFlowable.read(loop, () -> Fs.createReadStream(log))
              .compose(LoopFlowable.through(loop, TextStreams::lines))
              .filter(line -> line.startsWith("ERROR"))
              .count();
      System.out.println(errors.blockingGet());
    }
  }
}
