package io.phaseloop.tck.streams;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.Timer;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import io.phaseloop.net.Net;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import reactor.core.publisher.Flux;

/**
 * Where a subject's stream leads. The TCK counts elements, so each is a buffer of one byte. These
 * methods are for the TCK's thread, and the suppliers that they return are for the loop.
 */
enum Medium {
  MEMORY {
    @Override
    ThrowingSupplier<ReadableStream<ByteBuffer>> source(Rig rig, long elements) {
      return () -> ReadableStream.from(elements(elements));
    }

    @Override
    ThrowingSupplier<ReadableStream<ByteBuffer>> brokenSource(Rig rig) {
      return () -> {
        ReadableStream<ByteBuffer> stream = ReadableStream.from(elements(1));
        stream.destroy(new IOException("broken on purpose"));
        return stream;
      };
    }

    @Override
    ThrowingSupplier<WritableStream<ByteBuffer>> sink(Rig rig, Consumer<ByteBuffer> arrived) {
      return () -> WritableStream.of(arrived::accept);
    }
  },

  FILE {
    @Override
    ThrowingSupplier<ReadableStream<ByteBuffer>> source(Rig rig, long elements) {
      Path file = fileOf(rig, elements);
      return () -> Fs.createReadStream(file, ReadOptions.defaults().highWaterMark(1));
    }

    @Override
    ThrowingSupplier<ReadableStream<ByteBuffer>> brokenSource(Rig rig) {
      return () -> Fs.createReadStream(rig.newPath());
    }

    /** An element has arrived when it can be read from the file. */
    @Override
    ThrowingSupplier<WritableStream<ByteBuffer>> sink(Rig rig, Consumer<ByteBuffer> arrived) {
      Path file = fileOf(rig, 0);
      AtomicInteger seen = new AtomicInteger();
      Runnable look =
          () -> {
            ByteBuffer bytes = contentOf(file);
            int from = seen.getAndSet(bytes.limit());
            split(bytes.position(from), arrived);
          };
      return () -> {
        WritableStream<ByteBuffer> stream = Fs.createWriteStream(file);
        Timer watch = rig.loop().setInterval(look, Duration.ofMillis(5));
        stream.onFinish(look);
        stream.onFinish(watch::cancel);
        stream.onClose(watch::cancel);
        return stream;
      };
    }
  },

  SOCKET {
    @Override
    ThrowingSupplier<ReadableStream<ByteBuffer>> source(Rig rig, long elements) {
      return new PacedPeer(rig, socket -> ReadableStream.from(elements(elements)))::connect;
    }

    @Override
    ThrowingSupplier<ReadableStream<ByteBuffer>> brokenSource(Rig rig) {
      InetSocketAddress peer =
          rig.serve(
              socket -> {
                socket.resetAndDestroy();
                return null;
              });
      return () -> Net.connect(peer);
    }

    /** An element has arrived when the peer has read it. */
    @Override
    ThrowingSupplier<WritableStream<ByteBuffer>> sink(Rig rig, Consumer<ByteBuffer> arrived) {
      InetSocketAddress peer =
          rig.serve(
              socket ->
                  socket.pipeTo(WritableStream.<ByteBuffer>of(chunk -> split(chunk, arrived))));
      return () -> Net.connect(peer);
    }
  };

  private static final int BLOCK_BYTES = 4096;

  /** Opens a stream of this many elements, the same ones each time. */
  abstract ThrowingSupplier<ReadableStream<ByteBuffer>> source(Rig rig, long elements);

  /** Opens a stream that fails with no element. */
  abstract ThrowingSupplier<ReadableStream<ByteBuffer>> brokenSource(Rig rig);

  /** Opens a stream, whose elements are reported on the loop as they come out at its far end. */
  abstract ThrowingSupplier<WritableStream<ByteBuffer>> sink(Rig rig, Consumer<ByteBuffer> arrived);

  /** Reads a source of one element, or of none, which gives null. */
  final ThrowingSupplier<Promise<ByteBuffer>> value(Rig rig, long elements) {
    return onlyElement(source(rig, elements));
  }

  final ThrowingSupplier<Promise<ByteBuffer>> brokenValue(Rig rig) {
    return onlyElement(brokenSource(rig));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  static ByteBuffer element(long index) {
    return ByteBuffer.wrap(new byte[] {(byte) index});
  }

  private static Iterable<ByteBuffer> elements(long count) {
    return () -> LongStream.range(0, count).mapToObj(Medium::element).iterator();
  }

  static Flux<ByteBuffer> brokenFlux() {
    return Flux.error(() -> new IOException("broken on purpose"));
  }

  /** Cuts a chunk into elements. */
  static void split(ByteBuffer chunk, Consumer<ByteBuffer> each) {
    while (chunk.hasRemaining()) {
      each.accept(element(chunk.get()));
    }
  }

  private static ThrowingSupplier<Promise<ByteBuffer>> onlyElement(
      ThrowingSupplier<ReadableStream<ByteBuffer>> open) {
    return () -> ByteStreams.readAll(open.get(), 1).then(all -> all.hasRemaining() ? all : null);
  }

  private static ByteBuffer block(long most) {
    ByteBuffer block = ByteBuffer.allocate((int) Math.min(BLOCK_BYTES, most));
    while (block.hasRemaining()) {
      block.put((byte) block.position());
    }
    return block.flip();
  }

  /** Beyond its first block the file is a hole: one rule needs 2 GiB, and reads a dozen bytes. */
  private static Path fileOf(Rig rig, long bytes) {
    Path file = rig.newPath();
    try (SeekableByteChannel channel = Files.newByteChannel(file, CREATE_NEW, SPARSE, WRITE)) {
      channel.write(block(bytes));
      if (bytes > BLOCK_BYTES) {
        channel.position(bytes - 1).write(element(bytes - 1));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file;
  }

  private static ByteBuffer contentOf(Path file) {
    try {
      return ByteBuffer.wrap(Files.readAllBytes(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
