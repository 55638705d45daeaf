package io.phaseloop.tck.order;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.Loop;
import io.phaseloop.Transport;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayTest {
  private static final String GOOD = json("{'main':[['immediate','i',[['log','b']]],['log','a']]}");
  private static final String GOOD_TRACE = json("['a','b']");

  private final StringWriter out = new StringWriter();
  private final StringWriter errors = new StringWriter();

  private static String json(String withSingleQuotes) {
    return withSingleQuotes.replace('\'', '"');
  }

  private boolean replay(Duration limit, String input) throws IOException {
    return Replay.replay(
        new Replayer(Loop.builder(), limit),
        new BufferedReader(new StringReader(input)),
        new PrintWriter(out),
        new PrintWriter(errors));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'main':[                                               | line 2: not JSON
      {'main':[]} {'main':[]}                                 | line 2: not JSON
      {'id':'x'}                                              | line 2 (x): expected an object with
      {'main':7}                                              | expected a list of ops, not 7
      {'main':['log']}                                        | expected a string at index 0
      {'main':[['sleep',1]]}                                  | unknown op in ['sleep',1]
      {'main':[['timeout','t','soon',[]]]}                    | expected a number at index 2
      {'main':[['then','q','p',[]]]}                          | no promise is named p
      {'main':[['all','p',[]],['resolve','p']]}               | no promise op has made p
      {'main':[['immediate','i',[]],['refresh','i']]}         | cannot be refreshed
      {'main':[['onUncaught',[]],['nextTick',[['nope']]]]}    | unknown op
      {'main':[['on','x','l',[['emit','x']]],['emit','x']]}   | StackOverflowError
      """)
  void malformedScenarioIsExplainedAndLosesNoOtherLine(String scenario, String message)
      throws IOException {
    assertThat(replay(ofSeconds(20), String.join("\n", GOOD, json(scenario), GOOD))).isFalse();
    assertThat(out.toString().lines()).containsExactly(GOOD_TRACE, "[]", GOOD_TRACE);
    assertThat(errors.toString()).hasLineCount(1).contains(json(message));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'main':[['timeout','t',60000,[]]]}",
        "{'main':[['busy',60000]]}",
        "{'main':[['on','x','l',[['nextTick',[['emit','x']]]]],['emit','x']]}"
      })
  void scenarioThatHangsIsStopped(String scenario) throws Exception {
    assertThat(replay(ofMillis(100), json(scenario))).isFalse();
    assertThat(out.toString().lines()).containsExactly("[]");
    assertThat(errors.toString()).contains("line 1: the loop had not ended after 100 ms");
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals("scenario")) {
        thread.join(20_000);
        assertThat(thread.isAlive()).isFalse();
      }
    }
  }

  @Test
  void fileSavedOnWindowsWorksLikeACleanOne() throws IOException {
    assertThat(replay(ofSeconds(20), "\uFEFF" + GOOD + "\r\n\r\n" + GOOD + "\r\n")).isTrue();
    assertThat(out.toString().lines()).containsExactly(GOOD_TRACE, GOOD_TRACE);
  }

  @Test
  void argumentNamesTheTransport() {
    Replay.options("nio").run(loop -> assertThat(loop.transport()).isEqualTo(Transport.NIO));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Replay.options("select"))
        .withMessageContainingAll("io_uring", "select");
  }

  @Test
  void programPrintsOnlyTracesAndIgnoresWhatIsExpected(@TempDir Path dir) throws Exception {
    Path input =
        Files.write(
            dir.resolve("in.jsonl"),
            List.of(
                json("{'main':[['fs',[['log','café\\n']]]],'expect':['wrong']}"),
                json("{'main':[['onExit',[['logArg','exit']]],['throw','boom']]}")));
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Replay.class.getName())
            .redirectInput(input.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      assertThat(new String(child.getInputStream().readAllBytes(), UTF_8).lines())
          .containsExactly(json("['café\\n']"), json("['exit=1']"));
      assertThat(child.waitFor()).isZero();
    } finally {
      child.destroyForcibly();
    }
  }
}
