package io.phaseloop.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "The children are Unix programs")
class CommandTest {
  @Test
  void argumentsReachTheProgramAsTheyAre() {
    Command command = Command.of("printf", "[%s]", "a b", "$HOME; *", "", "'\"\\\n");

    assertThat(run(command).stdoutText()).isEqualTo("[a b][$HOME; *][]['\"\\\n]");
  }

  @Test
  void theEnvironmentIsInheritedChangedOrReplaced() {
    Command env = Command.of("/usr/bin/env").env("GREETING", "a=b c");
    Command withoutPath = env.env("PATH", null);

    assertThat(run(env).stdoutText().lines())
        .contains("GREETING=a=b c", "PATH=" + System.getenv("PATH"));
    assertThat(run(withoutPath).stdoutText().lines()).noneMatch(v -> v.startsWith("PATH="));
    assertThat(run(env.inheritEnv(false)).stdoutText()).isEqualTo("GREETING=a=b c\n");
  }

  @Test
  void theProgramIsLookedUpOnThePathThatTheChildIsGiven(@TempDir Path directory)
      throws IOException {
    Path tools = Files.createDirectory(directory.resolve("tools"));
    Path others = Files.createDirectory(directory.resolve("others"));
    Files.writeString(others.resolve("date"), "not executable");
    Files.createDirectory(directory.resolve("date"));
    // A link, since a script that has just been written may be busy.
    Files.createSymbolicLink(tools.resolve("date"), Path.of("/bin/sh"));
    Command date = Command.of("date", "-c", "echo mine");

    for (Command command :
        List.of(
            date.env("PATH", directory + ":" + others + ":" + tools + ":/usr/bin:/bin"),
            date.env("PATH", "tools").directory(directory),
            date.env("PATH", ":/usr/bin:/bin").directory(tools).inheritEnv(false))) {
      assertThat(run(command).stdoutText()).isEqualTo("mine\n");
    }
    assertThatThrownBy(() -> run(date.env("PATH", others.toString())))
        .hasMessageContaining("EACCES");
    assertThatThrownBy(() -> run(date.env("PATH", directory.toString())))
        .hasMessageContaining("ENOENT: no such file or directory, spawn 'date'");
  }

  @Test
  void collectedTextReplacesBytesThatAreNotUtf8() {
    CommandException failure =
        failure(Command.shell("printf 'a\\377'; printf '\\377b' >&2; exit 1"));

    assertThat(failure.result().stdoutText()).isEqualTo("a\uFFFD");
    assertThat(failure).hasMessageEndingWith("\uFFFDb");
  }

  @Test
  void runsInTheDirectoryOrNamesItIfMissing(@TempDir Path directory) throws IOException {
    Command pwd = Command.of("pwd", "-P");
    Path missing = directory.resolve("missing");

    assertThat(run(pwd.directory(directory)).stdoutText()).isEqualTo(directory.toRealPath() + "\n");
    assertThatThrownBy(() -> run(pwd.directory(missing)))
        .cause()
        .hasMessage("ENOENT: no such file or directory, chdir '" + missing + "'");
  }

  @Test
  void aFileThatIsNotExecutableIsRefused(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("script"), "true");

    assertThatThrownBy(() -> run(Command.of(file.toString()))).hasMessageContaining("EACCES");
  }

  @Test
  void inputIsGivenAndNeedNotBeRead() {
    CommandResult sorted = Loop.runAndGet(loop -> Command.of("sort").run(UTF_8.encode("b\na\n")));
    CommandResult deaf =
        Loop.runAndGet(loop -> Command.of("true").run(ByteBuffer.allocate(4 << 20)));

    assertThat(sorted.stdout()).isEqualTo(UTF_8.encode("a\nb\n"));
    assertThat(deaf.status().isSuccess()).isTrue();
    assertThat(run(Command.of("cat")).stdoutText()).isEmpty();
  }

  @Test
  void streamsCanBeMergedDiscardedOrFiles(@TempDir Path directory) throws IOException {
    Command both = Command.shell("printf out; printf err >&2");
    File in = Files.writeString(directory.resolve("in"), "text").toFile();
    File out = directory.resolve("out").toFile();

    run(Command.of("cat").stdin(Redirect.from(in)).stdout(Redirect.to(out)));

    assertThat(out).hasContent("text");
    assertThat(run(both).stderrText()).isEqualTo("err");
    assertThat(run(both.mergeStderr(true)).stdoutText()).isEqualTo("outerr");
    assertThat(run(both.stdout(Redirect.DISCARD)).stdoutText()).isEmpty();
    assertThat(run(Command.of("cat").stdin(Redirect.DISCARD)).stdoutText()).isEmpty();
    assertThatIllegalStateException()
        .isThrownBy(() -> Loop.run(loop -> both.mergeStderr(true).spawn().stderr()))
        .withMessageContaining("stderr of ChildProcess[/bin/sh] is not a pipe");
  }

  @Test
  void aRedirectThatCannotBeOpenedIsNamed(@TempDir Path directory) {
    File missing = directory.resolve("no/file").toFile();
    Command cat = Command.of("cat");

    for (Command command :
        List.of(cat.stdin(Redirect.from(missing)), cat.stderr(Redirect.appendTo(missing)))) {
      assertThatThrownBy(() -> run(command))
          .cause()
          .hasMessage("ENOENT: no such file or directory, open '" + missing + "'");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void textThatTheLocaleWouldChangeIsRefused() {
    Command jvm = SignalsTest.java(Echo.class, "");

    assertThat(run(jvm.env("LC_ALL", "C.UTF-8")).stdoutText()).isEqualTo("caf\u00e9");
    assertThat(failure(jvm.env("LC_ALL", "C")).result().stderrText())
        .contains("An argument has a character", "LC_ALL=C.UTF-8");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aDirectoryWhoseNameIsNotTextInTheLocaleIsRefused(@TempDir Path parent) {
    run(Command.shell("mkdir \"$(printf 'caf\\351')\"").directory(parent));
    Path latin1 = Loop.runAndGet(loop -> Fs.list(parent)).get(0);
    assumeTrue(latin1.toString().contains("\uFFFD"), "The name is text in this locale");

    assertThatThrownBy(() -> Command.of("pwd").directory(latin1))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("directory", "LC_ALL=C.UTF-8");
  }

  static final class Echo {
    private Echo() {}

    public static void main(String[] args) {
      Loop.run(loop -> Command.of("printf", "caf\u00e9").stdout(Redirect.INHERIT).run());
    }
  }

  @Test
  void aFailureCarriesTheOutputAndQuotesStandardError() {
    CommandException failure = failure(Command.shell("printf partial; echo oops >&2; exit 2"));

    assertThat(failure)
        .hasMessage("ERR_CHILD_PROCESS_FAILED: '/bin/sh' ended with exit code 2: oops");
    assertThat(failure.result().stdoutText()).isEqualTo("partial");
  }

  @Test
  void outputMayReachTheLimitAndNotPassIt() {
    CommandException failure = failure(Command.of("yes"));

    assertThat(failure.code()).isEqualTo("ERR_CHILD_PROCESS_STDIO_MAXBUFFER");
    assertThat(failure.result().stdout().remaining()).isEqualTo(1 << 20);
    assertThat(run(Command.of("printf", "abc").maxOutputBytes(3)).stdoutText()).isEqualTo("abc");
    assertThat(failure(Command.shell("printf abc >&2").maxOutputBytes(2)))
        .hasMessageContaining("more than 2 bytes to stderr");
  }

  @Test
  void theTimeLimitFailsARunAndDoesNotDelayAQuickOne() {
    assertThat(failure(Command.of("sleep", "50").timeout(Duration.ofMillis(10))))
        .hasMessage("ETIMEDOUT: 'sleep' did not finish in PT0.01S");
    assertThat(run(Command.of("true").timeout(Duration.ofHours(1))).status().isSuccess()).isTrue();
  }

  @Test
  void anAbortedCommandNeverStarts(@TempDir Path directory) {
    AbortController controller = new AbortController();
    controller.abort();
    Command touch = Command.of("touch", "started").directory(directory);

    assertThatThrownBy(() -> run(touch.signal(controller.signal())))
        .isInstanceOf(AbortException.class);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void badWordsAreRefusedAtTheCall() {
    assertThatIllegalArgumentException().isThrownBy(() -> Command.of(List.of()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.of("echo", "a\0b"))
        .withMessageContaining("NUL");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.of("env").env("A=B", "c"))
        .withMessageContaining("A=B");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.of("env").timeout(Duration.ofNanos(-1)));
  }

  private static CommandResult run(Command command) {
    return Loop.runAndGet(loop -> command.run());
  }

  private static CommandException failure(Command command) {
    return (CommandException) catchThrowable(() -> run(command)).getCause();
  }
}
