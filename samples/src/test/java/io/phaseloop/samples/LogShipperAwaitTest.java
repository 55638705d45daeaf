package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
@EnabledIf("io.phaseloop.Promise#isAsyncSupported")
class LogShipperAwaitTest {
  private static final int CUT = 0;

  private final Loop receiver = Loop.start("receiver");
  private final BlockingQueue<String> accepted = new LinkedBlockingQueue<>();
  private final BlockingQueue<String> refused = new LinkedBlockingQueue<>();
  private final List<String> written = new ArrayList<>();
  private final List<String> received = new ArrayList<>();
  private volatile int status = 200;

  @TempDir Path dir;
  private Path log;
  private String url;

  @BeforeEach
  void listen() {
    log = dir.resolve("app.log");
    url =
        "http://127.0.0.1:" + receiver.call(() -> server().listen(0, "127.0.0.1")).join().getPort();
  }

  @AfterEach
  void close() {
    receiver.close();
  }

  @Test
  void rotationsLoseNoLine() throws Exception {
    try (RunningDemo demo = start()) {
      for (int i = 1; i <= 30; i++) {
        write(log, 500);
        write(Files.move(log, dir.resolve("app.log." + i)), 3); // The writer has not reopened yet.
      }
      write(log, 20_000);
      awaitAll();
      assertThat(received).doesNotHaveDuplicates();

      // Emptied in place, and then longer than before.
      Files.writeString(log, "");
      write(log, 30_000);
      awaitAll();
      demo.terminate();
      assertThat(demo.exitStatus()).isZero();
    }
  }

  @Test
  void failingReceiverLosesNoLineEvenOfADeletedFile() throws Exception {
    status = 503;
    write(log, 100);
    try (RunningDemo demo = start()) {
      demo.awaitLine("the status is 503");
      status = CUT;
      Files.delete(log);
      write(log, 100);
      demo.awaitLine("UND_ERR_SOCKET");
      status = 200;
      awaitAll();
      assertThat(received).isEqualTo(written);
    }
  }

  @Test
  void nextRunGoesOnWhereSigtermStoppedTheLast() throws Exception {
    write(log, 100);
    try (RunningDemo demo = start()) {
      awaitAll();
      status = 503;
      write(log, 100);
      assertThat(refused.poll(60, TimeUnit.SECONDS)).isNotNull();
      Files.delete(log);
      demo.terminate();
      assertThat(demo.exitStatus()).isZero();
    }
    status = 200;
    write(log, 100);
    Files.writeString(log, "half a ", APPEND);
    try (RunningDemo demo = start()) {
      awaitAll();
      demo.terminate();
      assertThat(demo.exitStatus()).isZero();
    }
    Files.writeString(Files.move(log, dir.resolve("app.log.1")), "line\n", APPEND);
    written.add("half a line");
    write(log, 100);
    try (RunningDemo demo = start()) {
      awaitAll();
      demo.terminate();
      assertThat(demo.exitStatus()).isZero();
    }
    accepted.drainTo(received);
    assertThat(received).containsExactlyInAnyOrderElementsOf(written);
  }

  private HttpServer server() {
    return Http.createAsyncServer(
        (request, response) ->
            request
                .readText(1 << 21)
                .thenAccept(
                    text -> {
                      int answer = status;
                      (answer == 200 ? accepted : refused).addAll(text.lines().toList());
                      if (answer == CUT) {
                        request.socket().destroy();
                      } else {
                        response.setStatus(answer).end();
                      }
                    }));
  }

  private RunningDemo start() throws IOException {
    RunningDemo demo = new RunningDemo(LogShipper.class, log.toString(), url);
    demo.awaitLine("Shipping");
    return demo;
  }

  private void write(Path file, int count) throws IOException {
    int from = written.size();
    for (int i = 0; i < count; i++) {
      written.add("line " + (from + i) + " of the café's log, long enough to fill several batches");
    }
    Files.write(file, written.subList(from, written.size()), UTF_8, CREATE, APPEND);
  }

  private void awaitAll() throws InterruptedException {
    while (received.size() < written.size()) {
      String line = accepted.poll(60, TimeUnit.SECONDS);
      assertThat(line).as("line %d of %d", received.size() + 1, written.size()).isNotNull();
      received.add(line);
    }
    assertThat(received.stream().sorted()).isEqualTo(written.stream().sorted().toList());
  }
}
