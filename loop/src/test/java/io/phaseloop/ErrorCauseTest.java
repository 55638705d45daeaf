package io.phaseloop;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.dns.Dns;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.process.Command;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.zlib.Zlib;
import io.phaseloop.zlib.ZlibOptions;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** An error can be caught by its code, names its cause, and hides no other. */
class ErrorCauseTest {
  private static final String TOO_LARGE = "ERR_BUFFER_TOO_LARGE";
  private static final Path MISSING = Path.of("no-such-file");

  private final IOException first = new IOException("first");
  private final IOException second = new IOException("second");

  @Test
  void aCodeIsCaughtWhateverItsClass() {
    List<Object> caught =
        Loop.runAndGet(
            loop -> {
              ByteBuffer bytes = ByteBuffer.allocate(100);
              ZlibOptions small = ZlibOptions.defaults().maxOutputBytes(4);
              return Promise.all(
                  Stream.<Promise<?>>of(
                          Zlib.gzip(bytes).thenCompose(packed -> Zlib.gunzip(packed, small)),
                          ByteStreams.readAll(ReadableStream.from(List.of(bytes)), 4),
                          Promise.reject(SystemException.of(TOO_LARGE, "read")),
                          Fs.readFile(MISSING),
                          loop.delay(ofHours(1), AbortSignal.timeout(ofMillis(1))),
                          Promise.reject(first))
                      .map(ErrorCauseTest::catchEach)
                      .toList());
            });

    assertThat(caught).containsExactly("large", "large", "large", "absent", "ABORT_ERR", first);
  }

  private static Promise<Object> catchEach(Promise<?> failing) {
    return failing
        .<Object>then(value -> "no error")
        .catchError(TOO_LARGE, error -> "large")
        .catchCompose("ENOENT", error -> Promise.resolve("absent"))
        .catchError(CodedError.class, CodedError::code)
        .catchError(error -> error);
  }

  @Test
  void aCodeIsSeenThroughTheWrappersOfRunAndGet() {
    try (Loop loop = Loop.start("codes")) {
      List<Throwable> thrown =
          List.of(
              catchThrowable(() -> loop.call(() -> Fs.readFile(MISSING)).get()),
              catchThrowable(() -> Loop.runAndGet(own -> Fs.readFile(MISSING))));

      assertThat(thrown)
          .allMatch(error -> CodedError.hasCode(error, "ENOENT"))
          .noneMatch(error -> CodedError.hasCode(error, "EACCES"));
    }
  }

  static Stream<Arguments> faultyCallbacks() {
    Map<String, Function<Loop, Promise<?>>> kinds = new LinkedHashMap<>();
    kinds.put("then", loop -> loop.immediate().then(none -> loop.immediate()));
    kinds.put("thenCompose", loop -> loop.immediate().thenCompose(none -> null));
    kinds.put("catchError", loop -> missing().catchError(error -> loop.immediate()));
    kinds.put(
        "catchError by code", loop -> missing().catchError("ENOENT", error -> loop.immediate()));
    kinds.put("catchCompose", loop -> missing().catchCompose(error -> null));
    kinds.put("finallyCompose", loop -> loop.immediate().finallyCompose(() -> null));
    kinds.put("whileTrue", loop -> Promise.whileTrue(() -> true, () -> null));
    kinds.put("attempt", loop -> Promise.attempt(() -> null));
    return kinds.entrySet().stream().map(kind -> argumentSet(kind.getKey(), kind.getValue()));
  }

  static Stream<Arguments> failingOperations() {
    Map<String, Function<Loop, Promise<?>>> kinds = new LinkedHashMap<>();
    kinds.put("file", loop -> Fs.readText(MISSING));
    kinds.put("file stream", loop -> Fs.createReadStream(MISSING).finished());
    kinds.put("abort", loop -> loop.delay(ofHours(1), AbortSignal.timeout(ofMillis(1))));
    kinds.put("gunzip", loop -> Zlib.gunzip(ByteBuffer.wrap(new byte[] {1, 2, 3})));
    kinds.put("command", loop -> Command.shell("exit 1").run());
    kinds.put("spawn", loop -> Command.of("no-such-program-here").spawn().closed());
    kinds.put("connect", loop -> Net.connect(UnixDomainSocketAddress.of(MISSING)).finished());
    kinds.put("lookup", loop -> Dns.lookup("x".repeat(300)));
    kinds.put("then", loop -> loop.immediate().then(none -> loop.immediate()));
    kinds.put("thenCompose", loop -> loop.immediate().thenCompose(none -> null));
    return kinds.entrySet().stream().map(kind -> argumentSet(kind.getKey(), kind.getValue()));
  }

  private static Promise<Object> missing() {
    return Promise.reject(SystemException.of("ENOENT", "open"));
  }

  @ParameterizedTest
  @MethodSource("faultyCallbacks")
  void aCallbackThatReturnsTheWrongThingIsNamed(Function<Loop, Promise<?>> operation) {
    Function<Loop, Promise<?>> scoped =
        loop -> new AsyncLocal<>().call("value", () -> operation.apply(loop));

    assertThat(List.of(failure(false, operation), failure(false, scoped)))
        .allSatisfy(
            error -> assertThat(error).hasMessageEndingWith("a lambda in " + getClass().getName()));
  }

  @ParameterizedTest
  @MethodSource("failingOperations")
  void debugModeAddsWhereTheOperationWasStarted(Function<Loop, Promise<?>> operation) {
    assertThat(failure(false, operation)).hasNoSuppressedExceptions();
    assertThat(failure(true, operation).getSuppressed())
        .singleElement()
        .satisfies(
            origin ->
                assertThat(origin.getStackTrace()[0].getMethodName())
                    .contains("failingOperations"));
  }

  @Test
  void aCleanUpThatThrowsKeepsTheErrorBeforeIt() {
    Throwable thrown =
        failure(
            false,
            loop ->
                Promise.reject(first)
                    .andFinally(
                        () -> {
                          throw second;
                        }));

    assertThat(thrown).isSameAs(second);
    assertThat(second.getSuppressed()).containsExactly(first);
  }

  @Test
  void soDoesOneThatIsRejected() {
    Throwable thrown =
        failure(false, loop -> Promise.reject(first).finallyCompose(() -> Promise.reject(second)));

    assertThat(thrown).isSameAs(second);
    assertThat(second.getSuppressed()).containsExactly(first);
  }

  @Test
  void allAttachesTheOtherFailuresThatItKnowsOf() {
    Throwable thrown =
        failure(
            false,
            loop -> Promise.all(Stream.of(first, second, first).map(Promise::reject).toList()));

    assertThat(thrown).isSameAs(first);
    assertThat(first.getSuppressed()).containsExactly(second);
  }

  private static Throwable failure(boolean debug, Function<Loop, Promise<?>> operation) {
    return Loop.builder()
        .debug(debug)
        .runAndGet(loop -> operation.apply(loop).<Throwable>then(value -> null).catchError(e -> e));
  }
}
