package io.phaseloop.fs;

import io.phaseloop.ThrowingConsumer;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A view of real files that counts what is done to them, and fails or dawdles as it is told. */
final class FaultyDisk {
  final AtomicInteger opens = new AtomicInteger();
  final AtomicInteger closes = new AtomicInteger();
  final AtomicInteger syncs = new AtomicInteger();
  final AtomicInteger reads = new AtomicInteger();
  final AtomicLong bytesRead = new AtomicLong();
  final AtomicLong freeBytes = new AtomicLong(Long.MAX_VALUE);
  volatile int bytesPerCall = Integer.MAX_VALUE;
  volatile int failingRead = -1;
  volatile long failingPosition = -1;
  volatile boolean closeFails;

  /** If set, files have owners, and this is given each one whose change of owner is refused. */
  volatile ThrowingConsumer<Path> onRefusedChown;

  volatile Runnable beforeOpen = () -> {};
  volatile Runnable beforeWrite = () -> {};

  private final FileSystemProvider provider = new Provider();
  private final FileSystem system = new Volume();

  Path view(Path real) {
    return (Path)
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Path.class}, new View(real));
  }

  private static Path real(Path path) {
    return ((View) Proxy.getInvocationHandler(path)).real;
  }

  private int reading(ByteBuffer buffer, Transfer transfer) throws IOException {
    if (reads.incrementAndGet() == failingRead) {
      throw new IOException("Input/output error");
    }
    int count = limited(buffer, bytesPerCall, transfer);
    bytesRead.addAndGet(Math.max(count, 0));
    return count;
  }

  private int writing(ByteBuffer buffer, Transfer transfer) throws IOException {
    beforeWrite.run();
    if (freeBytes.get() == 0) {
      throw new IOException("No space left on device");
    }
    int count = limited(buffer, (int) Math.min(bytesPerCall, freeBytes.get()), transfer);
    freeBytes.addAndGet(-count);
    return count;
  }

  private static int limited(ByteBuffer buffer, int most, Transfer transfer) throws IOException {
    int count = transfer.apply(buffer.slice(buffer.position(), Math.min(most, buffer.remaining())));
    buffer.position(buffer.position() + Math.max(count, 0));
    return count;
  }

  private interface Transfer {
    int apply(ByteBuffer part) throws IOException;
  }

  private final class View implements InvocationHandler {
    final Path real;

    View(Path real) {
      this.real = real;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Exception {
      Object result =
          method.getName().equals("getFileSystem") ? system : method.invoke(real, arguments);
      return result instanceof Path path ? view(path) : result;
    }
  }

  private final class Channel extends FileChannel {
    private final FileChannel real;

    Channel(FileChannel real) {
      this.real = real;
    }

    @Override
    protected void implCloseChannel() throws IOException {
      real.close();
      closes.incrementAndGet();
      if (closeFails) {
        throw new IOException("Input/output error");
      }
    }

    @Override
    public int read(ByteBuffer buffer) throws IOException {
      return reading(buffer, part -> real.read(part));
    }

    @Override
    public int read(ByteBuffer buffer, long position) throws IOException {
      if (position == failingPosition) {
        throw new IOException("Input/output error");
      }
      return reading(buffer, part -> real.read(part, position));
    }

    @Override
    public int write(ByteBuffer buffer) throws IOException {
      return writing(buffer, part -> real.write(part));
    }

    @Override
    public int write(ByteBuffer buffer, long position) throws IOException {
      return writing(buffer, part -> real.write(part, position));
    }

    @Override
    public long size() throws IOException {
      return real.size();
    }

    @Override
    public void force(boolean metadata) {
      syncs.incrementAndGet();
    }

    @Override
    public long read(ByteBuffer[] buffers, int offset, int length) {
      throw new UnsupportedOperationException();
    }

    @Override
    public long write(ByteBuffer[] buffers, int offset, int length) {
      throw new UnsupportedOperationException();
    }

    @Override
    public long position() {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileChannel position(long position) {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileChannel truncate(long size) {
      throw new UnsupportedOperationException();
    }

    @Override
    public long transferTo(long position, long count, WritableByteChannel to) {
      throw new UnsupportedOperationException();
    }

    @Override
    public long transferFrom(ReadableByteChannel from, long position, long count) {
      throw new UnsupportedOperationException();
    }

    @Override
    public MappedByteBuffer map(MapMode mode, long position, long size) {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileLock lock(long position, long size, boolean shared) {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileLock tryLock(long position, long size, boolean shared) {
      throw new UnsupportedOperationException();
    }
  }

  private final class Provider extends FileSystemProvider {
    @Override
    public FileChannel newFileChannel(
        Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
        throws IOException {
      beforeOpen.run();
      FileChannel channel = new Channel(FileChannel.open(real(path), options, attributes));
      opens.incrementAndGet();
      return channel;
    }

    @Override
    public <A extends BasicFileAttributes> A readAttributes(
        Path path, Class<A> type, LinkOption... options) throws IOException {
      return Files.readAttributes(real(path), type, options);
    }

    @Override
    public void checkAccess(Path path, AccessMode... modes) throws IOException {
      real(path).getFileSystem().provider().checkAccess(real(path), modes);
    }

    @Override
    public void delete(Path path) throws IOException {
      Files.delete(real(path));
    }

    @Override
    public void move(Path from, Path to, CopyOption... options) throws IOException {
      Files.move(real(from), real(to), options);
    }

    @Override
    public String getScheme() {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem newFileSystem(URI uri, Map<String, ?> settings) {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem getFileSystem(URI uri) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Path getPath(URI uri) {
      throw new UnsupportedOperationException();
    }

    @Override
    public SeekableByteChannel newByteChannel(
        Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) {
      throw new UnsupportedOperationException();
    }

    @Override
    public DirectoryStream<Path> newDirectoryStream(
        Path path, DirectoryStream.Filter<? super Path> filter) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void createDirectory(Path path, FileAttribute<?>... attributes) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void copy(Path from, Path to, CopyOption... options) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean isSameFile(Path one, Path other) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean isHidden(Path path) {
      throw new UnsupportedOperationException();
    }

    @Override
    public FileStore getFileStore(Path path) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Map<String, Object> readAttributes(Path path, String names, LinkOption... options) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void setAttribute(Path path, String name, Object value, LinkOption... options) {
      throw new UnsupportedOperationException();
    }

    @Override
    public <V extends FileAttributeView> V getFileAttributeView(
        Path path, Class<V> type, LinkOption... options) {
      V view = Files.getFileAttributeView(real(path), type, options);
      InvocationHandler unprivileged =
          (proxy, method, arguments) -> {
            if (Set.of("setGroup", "setOwner").contains(method.getName())) {
              onRefusedChown.accept(real(path));
              throw new FileSystemException(path.toString(), null, "Operation not permitted");
            }
            return method.invoke(view, arguments);
          };
      return onRefusedChown == null
          ? view
          : type.cast(
              Proxy.newProxyInstance(
                  getClass().getClassLoader(), new Class<?>[] {type}, unprivileged));
    }
  }

  private final class Volume extends FileSystem {
    @Override
    public FileSystemProvider provider() {
      return provider;
    }

    @Override
    public Set<String> supportedFileAttributeViews() {
      return onRefusedChown == null ? Set.of("basic") : Set.of("basic", "posix");
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public boolean isReadOnly() {
      return false;
    }

    @Override
    public void close() {
      throw new UnsupportedOperationException();
    }

    @Override
    public String getSeparator() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<Path> getRootDirectories() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<FileStore> getFileStores() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Path getPath(String first, String... more) {
      throw new UnsupportedOperationException();
    }

    @Override
    public PathMatcher getPathMatcher(String pattern) {
      throw new UnsupportedOperationException();
    }

    @Override
    public UserPrincipalLookupService getUserPrincipalLookupService() {
      throw new UnsupportedOperationException();
    }

    @Override
    public WatchService newWatchService() {
      throw new UnsupportedOperationException();
    }
  }
}
