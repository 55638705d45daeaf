package io.phaseloop.internal.io;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Checks that descriptors are available before calling code that would leak if it ran out. Another
 * thread may still take them in between. It needs one of Netty's native libraries.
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

  /**
   * Checks for room before each handler is made. In Netty 4.2.21, one that cannot open all its
   * descriptors leaks its buffers or its ring.
   */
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
