package io.phaseloop.process;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.stream.ReadableStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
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
  private final List<Throwable> errors = new ArrayList<>();

  private Collector(Command command) {
    this.command = command;
    this.child = new ChildProcess(Engine.require("Command.run"), command);
  }

  static Promise<CommandResult> run(Command command, @Nullable ByteBuffer input) {
    return new Collector(command).start(input);
  }

  private Promise<CommandResult> start(@Nullable ByteBuffer input) {
    if (command.pipesStdin()) {
      // EPIPE is ignored: if a child stops reading its input, its exit code says whether that was a
      // failure.
      child
          .stdin()
          .onError(
              error -> {
                if (!(error instanceof SystemException coded && coded.code().equals("EPIPE"))) {
                  errors.add(error);
                }
              });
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
    child.onError(errors::add);
    Resolvers<ExitStatus> closed = Promise.withResolvers();
    child.onClose(closed::resolve);
    return closed.promise().thenCompose(this::conclude);
  }

  /** The first failure is the outcome, and has the others as suppressed. */
  private Promise<CommandResult> conclude(ExitStatus status) {
    CommandResult result = new CommandResult(status, stdout.toByteArray(), stderr.toByteArray());
    CommandException refusal = judge(result);
    // After an abort, the exit status adds nothing, and must not be attached to a reason that many
    // operations share.
    boolean aborted =
        command.values.signal != null && command.values.signal.isAborted() && !errors.isEmpty();
    if (refusal != null && child.pid().isPresent() && !aborted) {
      errors.add(refusal);
    }
    if (errors.isEmpty()) {
      return Promise.resolve(result);
    }
    errors.forEach(each -> Throwables.suppress(errors.get(0), each));
    return Promise.reject(errors.get(0));
  }

  private void collect(String name, ReadableStream<ByteBuffer> from, ByteArrayOutputStream into) {
    from.onError(errors::add);
    from.onData(
        chunk -> {
          byte[] kept =
              new byte[Math.min(chunk.remaining(), command.values.maxOutputBytes - into.size())];
          chunk.get(kept);
          into.writeBytes(kept);
          if (chunk.hasRemaining()) {
            overflowed = name;
            from.destroy();
            child.stop();
          }
        });
  }

  /** Null if the child succeeded. */
  private @Nullable CommandException judge(CommandResult result) {
    ExitStatus status = result.status();
    String program = command.program();
    if (overflowed != null) {
      return new CommandException(
          "ERR_CHILD_PROCESS_STDIO_MAXBUFFER",
          "'%s' wrote more than %d bytes to %s. Raise Command.maxOutputBytes, or use spawn"
              .formatted(program, command.values.maxOutputBytes, overflowed),
          result);
    }
    if (status.timedOut()) {
      return new CommandException(
          "ETIMEDOUT",
          "'%s' did not finish in %s".formatted(program, command.values.timeout),
          result);
    }
    if (!status.isSuccess()) {
      String said = result.stderrText().strip();
      String last = said.substring(Math.max(0, said.length() - QUOTED_CHARS));
      return new CommandException(
          "ERR_CHILD_PROCESS_FAILED",
          "'%s' ended with %s%s".formatted(program, status, last.isEmpty() ? "" : ": " + last),
          result);
    }
    return null;
  }
}
