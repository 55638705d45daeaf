package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.monitor.Timeline;
import io.phaseloop.monitor.TimelineRecorder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** Records a loop, and writes the picture and the trace. */
public final class TimelineExample {
  private TimelineExample() {}

  public static void main(String[] args) throws IOException {
    Path directory = Path.of(args[0]);
    try (Loop loop = Loop.start("api")) {
      TimelineRecorder recorder = TimelineRecorder.start(loop);
      loop.call(() -> loop.delay(Duration.ofMillis(10))).join();
      Timeline timeline = recorder.stop();
      timeline.writeSvg(directory.resolve("api.svg"));
      timeline.writeChromeTrace(directory.resolve("api.json"));
    }
  }
}
