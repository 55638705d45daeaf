package io.phaseloop.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** What {@link Command#run()} collected. Immutable, and for any thread. */
public final class CommandResult {
  private final ExitStatus status;
  private final byte[] stdout;
  private final byte[] stderr;

  CommandResult(ExitStatus status, byte[] stdout, byte[] stderr) {
    this.status = status;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  public ExitStatus status() {
    return status;
  }

  /** A copy of the standard output; empty if that was redirected. */
  public ByteBuffer stdout() {
    return ByteBuffer.wrap(stdout.clone());
  }

  /** A copy of the standard error; empty if that was redirected. */
  public ByteBuffer stderr() {
    return ByteBuffer.wrap(stderr.clone());
  }

  /** The standard output as UTF-8. */
  public String stdoutText() {
    return new String(stdout, UTF_8);
  }

  /** The standard error as UTF-8. */
  public String stderrText() {
    return new String(stderr, UTF_8);
  }
}
