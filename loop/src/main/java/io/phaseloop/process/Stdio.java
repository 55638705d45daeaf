package io.phaseloop.process;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle.Role;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.ReadableStream;
import java.io.FilterInputStream;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * This process's standard streams. Call the methods on a loop. Each returns the same stream every
 * time, until that stream has ended or is destroyed; the process's own descriptors are never
 * closed.
 */
public final class Stdio {
  /** Each entry belongs to its loop's thread, and leaves when that loop ends. */
  private static final Map<Engine, Stdio> BY_LOOP = new ConcurrentHashMap<>();

  private final KeepAliveHandle keepAlive;
  private @Nullable ReadableStream<ByteBuffer> in;
  private @Nullable ByteSink out;
  private @Nullable ByteSink err;

  private Stdio(Engine engine) {
    keepAlive = new KeepAliveHandle(engine, Role.WAIT, "standard streams", () -> loopEnded(engine));
    keepAlive.setReferenced(false);
    keepAlive.open();
  }

  /**
   * {@link System#in}. Once it is read, it keeps the loop alive until it ends or is destroyed. It
   * reads ahead, and destroying it drops that, along with the result of a read that is waiting.
   */
  public static ReadableStream<ByteBuffer> stdin() {
    Stdio own = current("Stdio.stdin");
    if (own.in == null || own.in.isDestroyed()) {
      own.in =
          ReadableStream.from(
              new FilterInputStream(System.in) {
                @Override
                public void close() {}
              },
              PipeThreads::execute);
    }
    return own.in;
  }

  /**
   * The standard output. A write keeps the loop alive until it is out, and fails with {@code EPIPE}
   * if the reader has gone. It bypasses {@link System#out}, which would hide that.
   *
   * <p>Writes come out in the order they were accepted, even if the stream is destroyed or the loop
   * ends first: the JVM stays alive for them, short of {@link System#exit} or a signal. A cork
   * delays only their callbacks.
   */
  public static ByteSink stdout() {
    Stdio own = current("Stdio.stdout");
    own.out = own.usable(own.out, StandardOutput.OUT);
    return own.out;
  }

  /** Like {@link #stdout()}, for the standard error. */
  public static ByteSink stderr() {
    Stdio own = current("Stdio.stderr");
    own.err = own.usable(own.err, StandardOutput.ERR);
    return own.err;
  }

  private static Stdio current(String operation) {
    return BY_LOOP.computeIfAbsent(Engine.require(operation), Stdio::new);
  }

  private static void loopEnded(Engine engine) {
    BY_LOOP.remove(engine);
    StandardOutput.OUT.holdJvm();
    StandardOutput.ERR.holdJvm();
  }

  private ByteSink usable(@Nullable ByteSink stream, StandardOutput output) {
    return stream != null && stream.isWritable() ? stream : new StandardSink(output, keepAlive);
  }
}
