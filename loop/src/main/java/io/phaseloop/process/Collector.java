package io.phaseloop.process;

import io.phaseloop.Promise;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.stream.ReadableStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Runs a command to its end and keeps its output. The loop's thread owns it. */
final class Collector {
  /** How much of standard error a failure's message quotes. */
  private static final int QUOTED_CHARS = 1000;

  private final Command command;
  private final ChildProcess child;
  private final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
  private final ByteArrayOutputStream stderr = new ByteArrayOutputStream();
  private @Nullable String overflowed;
  private @Nullable Throwable readError;

  private Collector(Command command) {
    this.command = command;
    this.child = new ChildProcess(Engine.require("Command.run"), command);
  }

  static Promise<CommandResult> run(Command command, @Nullable ByteBuffer input) {
    return new Collector(command).start(input);
  }

  private Promise<CommandResult> start(@Nullable ByteBuffer input) {
    if (command.pipesStdin()) {
      // A child that stops reading has its exit code to say whether that was a failure.
      child.stdin().onError(brokenPipe -> {});
      if (input != null) {
        child.stdin().write(input);
      }
      child.stdin().end();
    }
    if (command.pipesStdout()) {
      collect("stdout", child.stdout(), stdout);
    }
    if (command.pipesStderr()) {
      collect("stderr", child.stderr(), stderr);
    }
    return child
        .closed()
        .thenCompose(
            status ->
                readError == null ? Promise.resolve(judge(status)) : Promise.reject(readError));
  }

  private void collect(String name, ReadableStream<ByteBuffer> from, ByteArrayOutputStream into) {
    from.onError(error -> readError = error);
    from.onData(
        chunk -> {
          byte[] kept = new byte[Math.min(chunk.remaining(), command.maxOutputBytes - into.size())];
          chunk.get(kept);
          into.writeBytes(kept);
          if (chunk.hasRemaining()) {
            overflowed = name;
            from.destroy();
            child.stop();
          }
        });
  }

  private CommandResult judge(ExitStatus status) throws CommandException {
    CommandResult result = new CommandResult(status, stdout.toByteArray(), stderr.toByteArray());
    String program = command.program();
    if (overflowed != null) {
      throw new CommandException(
          "ERR_CHILD_PROCESS_STDIO_MAXBUFFER",
          "'%s' wrote more than %d bytes to %s. Raise Command.maxOutputBytes, or use spawn"
              .formatted(program, command.maxOutputBytes, overflowed),
          result);
    }
    if (status.timedOut()) {
      throw new CommandException(
          "ETIMEDOUT", "'%s' did not finish in %s".formatted(program, command.timeout), result);
    }
    if (!status.isSuccess()) {
      String said = result.stderrText().strip();
      String last = said.substring(Math.max(0, said.length() - QUOTED_CHARS));
      throw new CommandException(
          "ERR_CHILD_PROCESS_FAILED",
          "'%s' ended with %s%s".formatted(program, status, last.isEmpty() ? "" : ": " + last),
          result);
    }
    return result;
  }
}
