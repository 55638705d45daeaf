package io.phaseloop.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.WorkerPool;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.testing.Loops;
import io.phaseloop.zlib.Zlib;
import java.io.IOException;
import java.io.StringReader;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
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

  private static final class Hello implements Http.Handler {
    @Override
    public void handle(IncomingMessage request, ServerResponse response) {
      response.end("Hello");
    }
  }

  @Test
  void aPipelinedRequestIsOneSpanNamedAfterItsHandler() throws IOException {
    try (Loop loop = Loop.start("web")) {
      InetSocketAddress address =
          loop.call(() -> Http.createServer(new Hello()).listen(0, "127.0.0.1")).join();
      TimelineRecorder recorder = TimelineRecorder.start(loop);
      try (Socket client = new Socket(address.getAddress(), address.getPort())) {
        String head = "GET / HTTP/1.1\r\nHost: x\r\n";
        String requests = (head + "\r\n").repeat(3) + head + "Connection: close\r\n\r\n";
        client.getOutputStream().write(requests.getBytes(StandardCharsets.US_ASCII));
        client.getInputStream().readAllBytes();
      }
      String request = "I/O step " + Hello.class.getName();

      assertThat(events(recorder.stop()))
          .extracting(event -> event.path("cat").asText() + " " + event.path("name").asText())
          .containsSequence(request, request, request, request);
    }
  }

  @Test
  void aRunOfLibraryMicrotasksIsOneSpan() throws IOException {
    try (Loop loop = Loop.start("chain")) {
      TimelineRecorder recorder = TimelineRecorder.start(loop);
      FutureTask<Object> library = new FutureTask<>(Object::new);
      library.run(); // It now holds no function, and does nothing more.
      loop.execute(
          () ->
              List.of(new Work(), library, library, new Work(), library)
                  .forEach(loop::queueMicrotask));
      Loops.turn(loop);

      assertThat(having(events(recorder.stop()), "cat", "microtask"))
          .extracting(event -> event.path("name").asText())
          .startsWith(WORK, "library code", WORK, "library code");
    }
  }

  @Test
  void ourOwnJobsGoByWhatTheyDo(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("note");
    try (Loop loop = Loop.builder().pool(WorkerPool.builder().build()).start("chores")) {
      TimelineRecorder recorder = TimelineRecorder.start(loop);
      loop.call(
              () ->
                  Fs.writeFile(file, "text")
                      .thenCompose(done -> Fs.stat(file))
                      .thenCompose(stats -> Fs.readFile(file))
                      .thenCompose(Zlib::gzip)
                      .thenCompose(bytes -> Crypto.randomBytes(8))
                      .thenCompose(bytes -> Fs.unlink(file)))
          .join();
      List<JsonNode> events = events(recorder.stop());

      for (String kind : List.of("job", "job result")) {
        assertThat(having(events, "cat", kind))
            .extracting(event -> event.path("name").asText())
            .containsExactlyInAnyOrder(
                "file write", "file stat", "file read", "zlib", "crypto", "file unlink");
      }
    }
  }

  @Test
  void theAxisBeginsOnceEveryLoopIsFollowed() throws IOException {
    try (LoopGroup loops = LoopGroup.start(2)) {
      List<JsonNode> spans = having(events(TimelineRecorder.start(loops).stop()), "ph", "X");

      assertThat(spans)
          .filteredOn(span -> nanos(span, "ts") == 0)
          .extracting(span -> span.path("tid").asInt())
          .contains(1, 2);
    }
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
    assertThat(nanos(work.get(0), "ts") + nanos(work.get(0), "dur"))
        .isEqualTo(nanos(work.get(1), "ts"));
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

    // A loop's thread holds the loop, and so its pool, for a moment after close() has returned.
    long endNanos = System.nanoTime() + Duration.ofSeconds(10).toNanos();
    while (Loops.survivors(used, recorder) > 0) {
      assertThat(endNanos - System.nanoTime()).as("time left to be collected").isPositive();
    }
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
