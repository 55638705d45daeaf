package io.phaseloop.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.WorkerPool;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.io.StringReader;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xml.sax.InputSource;

class TimelineTest {
  private static final String WORK = Work.class.getName();

  private static final class Work implements Runnable {
    @Override
    public void run() {}
  }

  private static final class Job implements ThrowingRunnable {
    @Override
    public void run() {}
  }

  @Test
  void callbacksAreNamedAndHoldTheirTicksAndMicrotasks() throws IOException {
    TimelineRecorder recorder = TimelineRecorder.startAll();
    Loop.run(
        loop -> {
          loop.queueMicrotask(new Work());
          loop.nextTick(new Work());
          loop.setImmediate(new Work());
        });
    List<JsonNode> events = events(recorder.stop());
    List<JsonNode> work = having(events, "name", WORK);

    assertThat(work)
        .extracting(event -> event.path("cat").asText() + " " + event.at("/args/phase").asText())
        .containsExactly("tick main", "microtask main", "callback check");
    JsonNode main = having(events, "name", "lambda in " + TimelineTest.class.getName()).get(0);
    assertThat(nanos(main, "ts") + nanos(main, "dur"))
        .isEqualTo(nanos(work.get(1), "ts") + nanos(work.get(1), "dur"));
  }

  @Test
  void groupIsRecordedWithItsOwnPoolOnly() throws IOException {
    WorkerPool pool = WorkerPool.builder().name("own").build();
    try (LoopGroup loops = Loop.builder().pool(pool).startGroup("pair", 2)) {
      TimelineRecorder recorder = TimelineRecorder.start(loops);
      loops.next().call(() -> WorkerPool.shared().cpu().run(() -> {})).join();
      loops.next().call(() -> pool.cpu().run(new Job())).join();
      List<JsonNode> events = events(recorder.stop());

      assertThat(threads(events)).containsExactly("pair-1", "pair-2", "own-cpu-1");
      List<JsonNode> job = having(events, "name", Job.class.getName());
      assertThat(job).extracting(e -> e.path("cat").asText()).containsExactly("job result", "job");
      assertThat(job.get(0).path("bind_id")).isEqualTo(job.get(1).required("bind_id"));
    }
  }

  @Test
  void namesStayText(@TempDir Path directory) throws Exception {
    try (Loop loop = Loop.start("\"\\<a>&\0\n\ud800é")) {
      Timeline timeline = TimelineRecorder.start(loop).stop();
      Path file = directory.resolve("picture.svg");
      timeline.writeSvg(file);

      assertThat(threads(events(timeline))).contains("\"\\<a>&\0\n\\ud800é");
      assertThat(textOf(Files.readString(file))).contains("\"\\<a>&\\u0000\\u000a\\ud800é");
    }
  }

  @Test
  void fullBufferSaysSoAndItsPictureStaysSmall() throws Exception {
    try (Loop loop = Loop.start("flooded")) {
      TimelineRecorder recorder = TimelineRecorder.start(List.of(loop), 50_000);
      for (int i = 0; i < 30_000; i++) {
        loop.execute(new Work());
      }
      Loops.turn(loop);
      assertThat(recorder.isFull()).isTrue();
      Timeline timeline = recorder.stop();
      StringBuilder svg = new StringBuilder();
      timeline.writeSvg(svg);
      List<JsonNode> events = events(timeline);

      assertThat(svg.length()).isLessThan(200_000);
      assertThat(textOf(svg.toString())).contains("50,000 events was full");
      assertThat(having(events, "ph", "i").toString()).contains("was full");
      assertThat(having(events, "name", WORK)).hasSizeBetween(1, 25_000);
      Duration half = timeline.duration().dividedBy(2);
      assertThat(having(events(timeline.between(Duration.ZERO, half)), "ph", "X"))
          .allMatch(event -> nanos(event, "ts") + nanos(event, "dur") <= half.toNanos());
      assertThatIllegalArgumentException().isThrownBy(() -> timeline.between(half, half));
    }
  }

  @Test
  void blockedLoopIsStoppedAtOnceAndShownAsBusy() throws IOException {
    try (Loop loop = Loop.start("held")) {
      TimelineRecorder early = TimelineRecorder.start(loop);
      CompletableFuture<Void> release = Loops.hold(loop);
      Timeline late = TimelineRecorder.start(loop).stop();
      Timeline whole = early.stop();
      release.complete(null);

      assertThat(having(events(late), "cat", "unrecorded")).hasSize(1);
      assertThat(having(events(whole), "cat", "task"))
          .extracting(event -> event.at("/args/complete").asText())
          .containsExactly("false");
    }
  }

  @Test
  void stoppedRecorderHoldsNoCallbackAndNoPool() {
    TimelineRecorder[] recorder = new TimelineRecorder[1];
    List<WeakReference<Object>> used = useOnce(recorder);

    assertThat(Loops.survivors(used, recorder)).isZero();
  }

  private static List<WeakReference<Object>> useOnce(TimelineRecorder[] recorder) {
    WorkerPool pool = WorkerPool.builder().build();
    try (Loop loop = Loop.builder().pool(pool).withoutWatchdog().start("brief")) {
      recorder[0] = TimelineRecorder.start(loop);
      Work work = new Work();
      loop.execute(work);
      Loops.turn(loop);
      recorder[0].close();
      return List.of(new WeakReference<>(work), new WeakReference<>(pool.cpu()));
    }
  }

  private static List<JsonNode> events(Timeline timeline) throws IOException {
    StringBuilder json = new StringBuilder();
    timeline.writeChromeTrace(json);
    return new ObjectMapper().readTree(json.toString()).path("traceEvents").valueStream().toList();
  }

  private static List<JsonNode> having(List<JsonNode> events, String field, String value) {
    return events.stream().filter(event -> event.path(field).asText().equals(value)).toList();
  }

  private static List<String> threads(List<JsonNode> events) {
    return having(events, "name", "thread_name").stream()
        .map(event -> event.at("/args/name").asText())
        .toList();
  }

  private static long nanos(JsonNode event, String field) {
    return Math.round(event.path(field).asDouble() * 1000);
  }

  private static String textOf(String svg) throws Exception {
    return DocumentBuilderFactory.newInstance()
        .newDocumentBuilder()
        .parse(new InputSource(new StringReader(svg)))
        .getDocumentElement()
        .getTextContent();
  }
}
