package io.phaseloop.internal.io;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Finds a shortage of descriptors ahead of code that does not clean up after one. Another thread
 * may still take them in between. It needs one of Netty's native libraries.
 */
public final class Descriptors {
  private Descriptors() {}

  /** Throws the system's error unless at least this many can be opened now. */
  public static void checkRoom(int count) throws IOException {
    if (count > 0) {
      FileDescriptor[] ends = FileDescriptor.pipe();
      try {
        checkRoom(count - ends.length);
      } finally {
        ends[0].close();
        ends[1].close();
      }
    }
  }

  /** A handler of Netty 4.2.21 that cannot open all it needs leaks its buffers or its ring. */
  static IoHandlerFactory withRoom(int count, IoHandlerFactory handlers) {
    return loop -> {
      try {
        checkRoom(count);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return handlers.newHandler(loop);
    };
  }
}
