package io.phaseloop.process;

import io.phaseloop.SystemException;
import io.phaseloop.internal.io.Descriptors;
import java.io.Closeable;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A child that has started, and our ends of its pipes. An end that was not asked for is empty. The
 * methods block, and are for the pool.
 */
record StartedProcess(
    Process process, OutputStream stdin, InputStream stdout, InputStream stderr, Orphans orphans) {
  /**
   * The JDK takes seven descriptors to start a child; the rest is for other threads meanwhile. If
   * JDK 17 runs out half-way, it leaks a pipe and closes descriptor 0, whoever has that.
   */
  private static final int ROOM_TO_START = 10;

  static StartedProcess start(Command command) throws SystemException {
    if (command.values.directory != null && !command.values.directory.isDirectory()) {
      // The JDK would blame the program.
      throw SystemException.of(command.values.directory.exists() ? "ENOTDIR" : "ENOENT", "chdir")
          .withPath(command.values.directory);
    }
    String variable = Orphans.newVariable();
    ProcessBuilder builder = builder(command, variable);
    try {
      StartedProcess startedProcess =
          OwnPipe.isAvailable() ? withOwnPipes(builder, variable) : withJdkPipes(builder, variable);
      if (!command.pipesStdin()) {
        startedProcess.stdin.close();
      }
      return startedProcess;
    } catch (IOException e) {
      throw blame(command, e);
    }
  }

  /** The JDK blames the program also for a redirect's file. */
  private static SystemException blame(Command command, IOException error) {
    if (error.getCause() instanceof FileNotFoundException cause) {
      for (Redirect redirect :
          List.of(command.values.stdin, command.values.stdout, command.values.stderr)) {
        File file = redirect.file();
        if (file != null && String.valueOf(cause.getMessage()).startsWith(file + " (")) {
          return SystemException.from(cause, "open").withPath(file);
        }
      }
    }
    return SystemException.from(error, "spawn").withPath(command.program());
  }

  /** Sends a signal that the JDK has no call for, with the shell's {@code kill}. */
  void sendByShell(Signal signal) throws IOException, InterruptedException {
    if (process.isAlive()) {
      new ProcessBuilder("/bin/sh", "-c", "kill -s " + signal.shortName() + " " + process.pid())
          .redirectErrorStream(true)
          .redirectOutput(Redirect.DISCARD)
          .start()
          .waitFor();
    }
  }

  void closePipes() {
    closeAll(List.of(stdout, stderr, stdin));
  }

  /** The JDK would search this process's {@code PATH}, whatever the child is given. */
  private static String locate(Command command) throws SystemException {
    String program = command.program();
    String path = command.values.variables.get("PATH");
    if (path == null || program.contains("/") || Command.WINDOWS) {
      return program;
    }
    String code = "ENOENT";
    for (String entry : path.split(":", -1)) {
      // An empty or relative entry starts from the child's directory.
      File file =
          entry.startsWith("/")
              ? new File(entry, program)
              : new File(command.values.directory, "./" + entry + "/" + program);
      if (file.isFile()) {
        if (file.canExecute()) {
          return file.getPath();
        }
        code = "EACCES";
      }
    }
    throw SystemException.of(code, "spawn").withPath(program);
  }

  private static ProcessBuilder builder(Command command, String variable) throws SystemException {
    List<String> words = new ArrayList<>(command.words);
    words.set(0, locate(command));
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .directory(command.values.directory)
            .redirectInput(
                command.values.stdin.equals(Redirect.DISCARD)
                    ? Redirect.PIPE
                    : command.values.stdin)
            .redirectOutput(command.values.stdout)
            .redirectError(command.values.mergesStderr ? Redirect.DISCARD : command.values.stderr)
            .redirectErrorStream(command.values.mergesStderr);
    Map<String, String> environment = builder.environment();
    if (!command.values.inheritsEnvironment) {
      environment.clear();
    } else if (Orphans.CAN_BE_FOUND) {
      environment.put(variable, "1");
    }
    // A null value removes the variable.
    command.values.variables.forEach(
        (name, value) -> environment.compute(name, (key, old) -> value));
    return builder;
  }

  private static StartedProcess withJdkPipes(ProcessBuilder builder, String variable)
      throws IOException {
    Process process = builder.start();
    return new StartedProcess(
        process,
        process.getOutputStream(),
        process.getInputStream(),
        process.getErrorStream(),
        new Orphans(variable, Set.of()));
  }

  private static StartedProcess withOwnPipes(ProcessBuilder builder, String variable)
      throws IOException {
    List<OwnPipe> pipes = new ArrayList<>();
    OutputStream stdin = OutputStream.nullOutputStream();
    InputStream stdout = InputStream.nullInputStream();
    InputStream stderr = InputStream.nullInputStream();
    try {
      if (builder.redirectInput().equals(Redirect.PIPE)) {
        Path path = newPipe(pipes, builder::redirectInput);
        stdin = Channels.newOutputStream(FileChannel.open(path, StandardOpenOption.WRITE));
      }
      if (builder.redirectOutput().equals(Redirect.PIPE)) {
        stdout = Channels.newInputStream(FileChannel.open(newPipe(pipes, builder::redirectOutput)));
      }
      if (builder.redirectError().equals(Redirect.PIPE)) {
        stderr = Channels.newInputStream(FileChannel.open(newPipe(pipes, builder::redirectError)));
      }
      Set<String> identities = new HashSet<>();
      for (OwnPipe pipe : pipes) {
        identities.add(pipe.identity());
      }
      Descriptors.checkRoom(ROOM_TO_START);
      return new StartedProcess(
          builder.start(), stdin, stdout, stderr, new Orphans(variable, identities));
    } catch (IOException | RuntimeException e) {
      closeAll(List.of(stdin, stdout, stderr));
      throw e;
    } finally {
      closeAll(pipes);
    }
  }

  private static Path newPipe(List<OwnPipe> pipes, Consumer<File> redirect) throws IOException {
    OwnPipe pipe = new OwnPipe();
    pipes.add(pipe);
    redirect.accept(pipe.path().toFile());
    return pipe.path();
  }

  private static void closeAll(List<? extends Closeable> ends) {
    for (Closeable end : ends) {
      try {
        end.close();
      } catch (IOException ignored) {
        // The descriptor is gone all the same, and nothing that was written to it is wanted.
      }
    }
  }
}
