package io.phaseloop.process;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import java.io.File;
import java.lang.ProcessBuilder.Redirect;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program to run, with its arguments and options. Immutable: each method returns a changed copy,
 * and one command may be started any number of times, on any loop.
 *
 * <pre>{@code
 * Command sort = Command.of("sort").timeout(Duration.ofSeconds(30));
 * Loop.run(
 *     loop ->
 *         sort.run(UTF_8.encode("pear\napple\n"))
 *             .thenAccept(result -> System.out.print(result.stdoutText())));
 * }</pre>
 */
public final class Command {
  static final boolean WINDOWS = File.separatorChar == '\\';

  /** How the JDK encodes arguments and variables, apart from on Windows. */
  private static final Charset PASSED_AS =
      Runtime.version().feature() < 18
          ? Charset.defaultCharset()
          : Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));

  final List<String> words;
  final Values values;

  private Command(List<String> words, Values values) {
    this.words = words;
    this.values = values;
  }

  /**
   * A program and its arguments. No shell reads them, so each reaches the program as it is. A name
   * with no directory is looked up on the {@code PATH} given to {@link #env}, and with none or on
   * Windows, on this process's.
   */
  public static Command of(String program, String... arguments) {
    requireNonNull(arguments, "arguments must not be null");
    return of(Stream.concat(Stream.of(program), Arrays.stream(arguments)).toList());
  }

  /** Like {@link #of(String, String...)}, with the program first in a list. */
  public static Command of(List<String> programAndArguments) {
    requireNonNull(programAndArguments, "programAndArguments must not be null");
    programAndArguments.forEach(word -> checkText("An argument", word));
    List<String> words = List.copyOf(programAndArguments);
    if (words.isEmpty() || words.get(0).isEmpty()) {
      throw new IllegalArgumentException("A command needs the name of a program");
    }
    if (WINDOWS && words.get(0).matches("(?is).*\\.(bat|cmd)[. ]*")) {
      throw new IllegalArgumentException(
          "Windows would give the arguments of " + words.get(0) + " to a shell. Use Command.shell");
    }
    return new Command(words, new Values());
  }

  /**
   * A script for {@code /bin/sh}, or {@code cmd.exe} on Windows. Never build it from text that you
   * do not trust.
   */
  public static Command shell(String script) {
    return WINDOWS ? of("cmd.exe", "/d", "/s", "/c", script) : of("/bin/sh", "-c", script);
  }

  /** The child's working directory. By default it is this process's. */
  public Command directory(Path directory) {
    Path path = requireNonNull(directory, "directory must not be null").toAbsolutePath();
    File file = path.toFile();
    checkText("The directory " + path, file.getPath());
    if (!isSame(file, path)) {
      throw new IllegalArgumentException(
          ("The name of the directory %s is not text in this locale's charset, and the JDK passes"
                  + " only text to a child. For a name in UTF-8, run with LC_ALL=C.UTF-8")
              .formatted(path));
    }
    return with(copy -> copy.directory = file);
  }

  /** Sets a variable for the child, or with null, removes it. The rest are inherited. */
  public Command env(String name, @Nullable String value) {
    checkText("A variable's name", name);
    if (name.isEmpty() || name.contains("=")) {
      throw new IllegalArgumentException("\"" + name + "\" is not a name for a variable");
    }
    if (value != null) {
      checkText("The value of " + name, value);
    }
    Map<String, @Nullable String> variables = new HashMap<>(values.variables);
    variables.put(name, value);
    return with(copy -> copy.variables = variables);
  }

  /** With false, the child has only the variables given to {@link #env}. */
  public Command inheritEnv(boolean inherit) {
    return with(copy -> copy.inheritsEnvironment = inherit);
  }

  /** A pipe by default; or {@code INHERIT}, {@code DISCARD} for no input, or a file. */
  public Command stdin(Redirect source) {
    requireNonNull(source, "source must not be null");
    if (!source.equals(Redirect.DISCARD)) {
      new ProcessBuilder().redirectInput(source); // It checks the direction.
    }
    return with(copy -> copy.stdin = source);
  }

  /** A pipe by default; or {@code INHERIT}, {@code DISCARD} or a file. */
  public Command stdout(Redirect target) {
    requireNonNull(target, "target must not be null");
    new ProcessBuilder().redirectOutput(target);
    return with(copy -> copy.stdout = target);
  }

  /** A pipe by default; or {@code INHERIT}, {@code DISCARD} or a file. */
  public Command stderr(Redirect target) {
    requireNonNull(target, "target must not be null");
    new ProcessBuilder().redirectError(target);
    return with(copy -> copy.stderr = target);
  }

  /** With true, standard error goes wherever standard output does: {@code 2>&1}. */
  public Command mergeStderr(boolean merge) {
    return with(copy -> copy.mergesStderr = merge);
  }

  /**
   * Stops the child unless it has closed in this time: it and its descendants get {@code SIGTERM},
   * and after the {@linkplain #grace grace period} {@code SIGKILL}. Zero, the default, is no limit.
   */
  public Command timeout(Duration limit) {
    Ranges.checkNotNegative("timeout", limit);
    return with(copy -> copy.timeout = limit.isZero() ? null : limit);
  }

  /**
   * How long a child that is being stopped has to exit, before it is killed and its pipes are
   * closed: 2 seconds by default.
   */
  public Command grace(Duration period) {
    Ranges.checkNotNegative("grace", period);
    return with(copy -> copy.grace = period);
  }

  /** Stops the child as the time limit does, and fails it with the signal's reason. */
  public Command signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  /**
   * The most that {@link #run()} collects of each output: 1 MiB by default, as in Node. Past it,
   * the child is stopped.
   */
  public Command maxOutputBytes(int limit) {
    Ranges.checkNotNegative("maxOutputBytes", limit);
    return with(copy -> copy.maxOutputBytes = limit);
  }

  /** Starts the child, without waiting for it. Call it on a loop. */
  public ChildProcess spawn() {
    return new ChildProcess(Engine.require("Command.spawn"), this);
  }

  /**
   * Runs the child with no input, and collects its output: Node's {@code execFile}. Call it on a
   * loop. The promise settles once the child has closed. It is rejected with a {@link
   * CommandException} unless the child succeeds, and with a {@link SystemException} if that cannot
   * start.
   */
  public Promise<CommandResult> run() {
    return Collector.run(this, null);
  }

  /** Like {@link #run()}, with this as the standard input. The child need not read all of it. */
  public Promise<CommandResult> run(ByteBuffer input) {
    requireNonNull(input, "input must not be null");
    return Collector.run(stdin(Redirect.PIPE), input);
  }

  /** Names the program alone, since arguments may be secret. */
  @Override
  public String toString() {
    return "Command[" + program() + "]";
  }

  String program() {
    return words.get(0);
  }

  boolean pipesStdin() {
    return values.stdin.equals(Redirect.PIPE);
  }

  boolean pipesStdout() {
    return values.stdout.equals(Redirect.PIPE);
  }

  boolean pipesStderr() {
    return values.stderr.equals(Redirect.PIPE) && !values.mergesStderr;
  }

  private Command with(Consumer<Values> change) {
    return new Command(words, values.changed(change));
  }

  /**
   * Whether the file names the same thing as the path. A path keeps the bytes of a name that the
   * system gave, and a file only their text.
   */
  private static boolean isSame(File file, Path path) {
    try {
      return file.toPath().equals(path);
    } catch (InvalidPathException notInThisLocale) {
      return false;
    }
  }

  private static void checkText(String what, String text) {
    if (requireNonNull(text, () -> what + " must not be null").indexOf('\0') >= 0) {
      throw new IllegalArgumentException(what + " must not contain a NUL character");
    }
    if (!WINDOWS && !PASSED_AS.newEncoder().canEncode(text)) {
      throw new IllegalArgumentException(
          ("%s has a character that %s lacks, and the child would get a ? for it. Start the JVM in"
                  + " a UTF-8 locale, such as LC_ALL=C.UTF-8")
              .formatted(what, PASSED_AS));
    }
  }

  static final class Values extends OptionValues<Values> {
    /** Copies share this map, so it is replaced and never changed. */
    Map<String, @Nullable String> variables = new HashMap<>();

    boolean inheritsEnvironment = true;
    @Nullable File directory;
    Redirect stdin = Redirect.PIPE;
    Redirect stdout = Redirect.PIPE;
    Redirect stderr = Redirect.PIPE;
    boolean mergesStderr;
    @Nullable Duration timeout;
    Duration grace = Duration.ofSeconds(2);
    @Nullable AbortSignal signal;
    int maxOutputBytes = 1 << 20;
  }
}
