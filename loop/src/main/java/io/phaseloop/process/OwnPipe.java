package io.phaseloop.process;

import io.netty.channel.unix.FileDescriptor;
import io.phaseloop.Transport;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A pipe to or from a child that the JDK does not manage. The JDK closes its own pipes as soon as
 * the child exits, which cuts off a grandchild that still writes, and it cannot end a read or write
 * that is blocked. Both ends of this one are opened through {@code /proc}, so it needs Linux.
 */
final class OwnPipe implements Closeable {
  private static final Path DESCRIPTORS = Path.of("/proc/self/fd");

  private final FileDescriptor[] ends = FileDescriptor.pipe();

  OwnPipe() throws IOException {}

  /** Loads the native library that makes pipes. */
  static boolean isAvailable() {
    return Transport.EPOLL.isAvailable() && Files.isDirectory(DESCRIPTORS);
  }

  /** A name that opens the pipe anew, for reading or for writing, until {@link #close()}. */
  Path path() {
    return DESCRIPTORS.resolve(Integer.toString(ends[0].intValue()));
  }

  /** What the descriptors of any process that holds the pipe link to. */
  String identity() throws IOException {
    return Files.readSymbolicLink(path()).toString();
  }

  /** What has been opened by the name stays open. */
  @Override
  public void close() throws IOException {
    try {
      ends[0].close();
    } finally {
      ends[1].close();
    }
  }
}
