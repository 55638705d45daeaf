package io.phaseloop.samples;

import io.phaseloop.fs.FileReadStream;
import io.phaseloop.net.Socket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Measures a {@link Transfer} from its streams' own counters. The loop's thread owns it. */
final class Meter {
  private @Nullable FileReadStream reader;
  private @Nullable Socket sender;
  private @Nullable Socket receiver;

  long bytesHashed;
  int pauses;
  int stalls;

  /** The stalls that ended with the socket full and the reader paused. */
  int stallsThatReachedReader;

  boolean stalled;
  long stalledNanos;
  private long stallStartNanos;

  /** The peak of {@link #bytesBuffered()}, and the kernel's part of it at that moment. */
  long mostBuffered;

  long mostBufferedInKernel;

  FileReadStream watchReader(FileReadStream stream) {
    reader = stream;
    stream.onPause(() -> pauses++);
    return stream;
  }

  Socket watchSender(Socket socket) {
    sender = socket;
    return socket;
  }

  Socket watchReceiver(Socket socket) {
    receiver = socket;
    return socket;
  }

  /** Only this lowers what is buffered, so looking just before it misses no peak. */
  void hashed(ByteBuffer chunk) {
    if (bytesBuffered() > mostBuffered && sender != null && receiver != null) {
      mostBuffered = bytesBuffered();
      mostBufferedInKernel = Math.max(0, sender.bytesWritten() - receiver.bytesRead());
    }
    bytesHashed += chunk.remaining();
  }

  void stallBegan() {
    stalls++;
    stalled = true;
    stallStartNanos = System.nanoTime();
  }

  void stallEnded() {
    stalled = false;
    stalledNanos += System.nanoTime() - stallStartNanos;
    stallsThatReachedReader += isReaderHeldBack() ? 1 : 0;
  }

  /** Whether the reader has more to give, and waits for the socket. */
  boolean isReaderHeldBack() {
    return reader != null
        && sender != null
        && !reader.isFlowing()
        && !reader.isDestroyed()
        && sender.needsDrain();
  }

  /** What has left the file and not yet left the hash, wherever it is. */
  long bytesBuffered() {
    return reader == null ? 0 : reader.bytesFetched() - bytesHashed;
  }
}
