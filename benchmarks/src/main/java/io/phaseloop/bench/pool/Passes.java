package io.phaseloop.bench.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.zlib.Zlib;
import io.phaseloop.zlib.ZlibOptions;
import io.vertx.core.Vertx;
import io.vertx.core.file.AsyncFile;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import reactor.core.scheduler.Schedulers;

/** Each engine's way through a file. Node's are in {@code pool.js}. */
final class Passes {
  /** One pass, from open to close. The result is the same for every engine. */
  interface Pass {
    long over(Path file) throws Exception;

    /** Makes one pass after another while the condition holds, and checks each result. */
    default void repeat(Path file, long expected, BooleanSupplier goesOn) throws Exception {
      while (goesOn.getAsBoolean()) {
        Inputs.check(over(file), expected);
      }
    }
  }

  private static final int CHUNK_BYTES = 64 << 10;

  /** Vert.x reads one chunk per trip to its pool, so it is given large ones. */
  private static final int VERTX_CHUNK_BYTES = 256 << 10;

  private Passes() {}

  static Pass of(String work, String engine) {
    return switch (work + " " + engine) {
      case "stream phaseloop" -> onLoop(Passes::stream);
      case "stream borrowing" -> onLoop(Passes::streamToBorrower);
      case "stream LoopFlux" -> fluxStream();
      case "stream LoopFlowable" -> flowableStream();
      case "stream jdk" -> blockingStream();
      case "stream vertx" -> vertxStream();
      case "stream boundedElastic" -> Passes::elasticStream;
      case "hash phaseloop" -> onLoop(Passes::hash);
      case "hash jdk" -> blockingHash();
      case "gzip phaseloop" -> onLoop(Passes::gzip);
      case "gzip jdk" -> Passes::blockingGzip;
      case "parse phaseloop" -> rxJavaParse();
      case "parse jdk" -> Passes::blockingParse;
      default -> throw new IllegalArgumentException(work + " " + engine);
    };
  }

  /** Where a file is compressed to. */
  static Path outputOf(Path file) {
    return Path.of(file + ".out");
  }

  /** Overwriting a file would measure the disk: ext4 writes such a file out when it is closed. */
  private static Path freshOutput(Path file) throws IOException {
    Path output = outputOf(file);
    Files.deleteIfExists(output);
    return output;
  }

  static InputStream gunzip(Path file) throws IOException {
    return new GZIPInputStream(Files.newInputStream(file), CHUNK_BYTES);
  }

  private static Loop loop() {
    return Loop.builder().daemon(true).start("phaseloop");
  }

  private static Pass onLoop(ThrowingFunction<Path, Promise<Long>> work) {
    Loop loop = loop();
    return new Pass() {
      @Override
      public long over(Path file) {
        return loop.call(() -> work.apply(file)).join();
      }

      /** As in Node, the loop starts each pass itself: no other thread waits in between. */
      @Override
      public void repeat(Path file, long expected, BooleanSupplier goesOn) {
        loop.call(
                () ->
                    Promise.whileTrue(
                        goesOn::getAsBoolean,
                        () -> work.apply(file).thenAccept(found -> Inputs.check(found, expected))))
            .join();
      }
    };
  }

  private static Promise<Long> stream(Path file) {
    CRC32 crc = new CRC32();
    ReadableStream<ByteBuffer> source = Fs.createReadStream(file);
    source.onData(crc::update);
    return source.finished().then(closed -> crc.getValue());
  }

  /** Like the blocking loop, this consumer says that it keeps no chunk. */
  private static Promise<Long> streamToBorrower(Path file) {
    CRC32 crc = new CRC32();
    AbstractWritableStream<ByteBuffer> sink =
        new AbstractWritableStream<>(HighWaterMark.bytes()) {
          @Override
          protected boolean borrowsChunks() {
            return true;
          }

          @Override
          protected void doWrite(ByteBuffer chunk, Callback done) {
            crc.update(chunk);
            done.done();
          }
        };
    return Fs.createReadStream(file).pipeTo(sink).then(closed -> crc.getValue());
  }

  private static Pass fluxStream() {
    Loop loop = loop();
    return file ->
        LoopFlux.<ByteBuffer>read(loop, () -> Fs.createReadStream(file))
            .collect(CRC32::new, CRC32::update)
            .blockOptional()
            .orElseThrow()
            .getValue();
  }

  private static Pass flowableStream() {
    Loop loop = loop();
    return file ->
        LoopFlowable.<ByteBuffer>read(loop, () -> Fs.createReadStream(file))
            .collect(CRC32::new, CRC32::update)
            .blockingGet()
            .getValue();
  }

  private static Pass blockingStream() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(CHUNK_BYTES);
    return file -> {
      CRC32 crc = new CRC32();
      readAll(file, buffer, crc::update);
      return crc.getValue();
    };
  }

  private static Pass vertxStream() {
    Vertx vertx = Offload.vertx();
    return file -> {
      CompletableFuture<Long> result = new CompletableFuture<>();
      vertx
          .fileSystem()
          .open(file.toString(), new OpenOptions().setWrite(false).setCreate(false))
          .onSuccess(opened -> checksum(opened, result))
          .onFailure(result::completeExceptionally);
      return result.join();
    };
  }

  private static void checksum(AsyncFile file, CompletableFuture<Long> result) {
    CRC32 crc = new CRC32();
    file.setReadBufferSize(VERTX_CHUNK_BYTES)
        .exceptionHandler(result::completeExceptionally)
        .endHandler(end -> file.close().onComplete(closed -> result.complete(crc.getValue())))
        .handler(chunk -> crc.update(((BufferInternal) chunk).getByteBuf().nioBuffer()));
  }

  /** Reads on the pool and consumes on another thread, as the others do. */
  private static long elasticStream(Path file) {
    CRC32 crc = new CRC32();
    DataBufferUtils.readByteChannel(
            () -> FileChannel.open(file), DefaultDataBufferFactory.sharedInstance, CHUNK_BYTES)
        .subscribeOn(Schedulers.boundedElastic())
        .publishOn(Schedulers.single(), 32)
        .doOnNext(
            chunk -> {
              try (DataBuffer.ByteBufferIterator views = chunk.readableByteBuffers()) {
                views.forEachRemaining(crc::update);
              }
            })
        .blockLast();
    return crc.getValue();
  }

  private static Promise<Long> hash(Path file) {
    return Crypto.hash("sha256", Fs.createReadStream(file)).then(Passes::firstWord);
  }

  private static Pass blockingHash() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(CHUNK_BYTES);
    return file -> {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      readAll(file, buffer, digest::update);
      return firstWord(digest.digest());
    };
  }

  private static long firstWord(byte[] digest) {
    return Integer.toUnsignedLong(ByteBuffer.wrap(digest).getInt());
  }

  private static void readAll(Path file, ByteBuffer buffer, Consumer<ByteBuffer> consumer)
      throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      while (channel.read(buffer.clear()) >= 0) {
        consumer.accept(buffer.flip());
      }
    }
  }

  private static Promise<Long> gzip(Path file) throws IOException {
    Path output = freshOutput(file);
    return Fs.createReadStream(file)
        .pipeThrough(Zlib.createGzip(ZlibOptions.defaults().level(1)))
        .pipeTo(Fs.createWriteStream(output))
        .then(closed -> 0L);
  }

  private static long blockingGzip(Path file) throws IOException {
    byte[] buffer = new byte[CHUNK_BYTES];
    try (InputStream in = Files.newInputStream(file);
        OutputStream out = Inputs.fastGzip(Files.newOutputStream(freshOutput(file)))) {
      for (int count; (count = in.read(buffer)) >= 0; ) {
        out.write(buffer, 0, count);
      }
    }
    return 0;
  }

  private static Pass rxJavaParse() {
    Loop loop = loop();
    return file ->
        LoopFlowable.<List<String>>read(
                loop,
                () ->
                    Fs.createReadStream(file)
                        .pipeThrough(Zlib.createGunzip())
                        .pipeThrough(TextStreams.lineBatches()))
            .parallel(Runtime.getRuntime().availableProcessors(), 8)
            .runOn(io.reactivex.rxjava3.schedulers.Schedulers.computation(), 8)
            .map(lines -> lines.stream().mapToLong(Passes::parse).sum())
            .reduce(Long::sum)
            .blockingSingle();
  }

  private static long blockingParse(Path file) throws IOException {
    try (BufferedReader reader =
        new BufferedReader(new InputStreamReader(gunzip(file), UTF_8), CHUNK_BYTES)) {
      return reader.lines().parallel().mapToLong(Passes::parse).sum();
    }
  }

  private static long parse(String line) {
    String[] fields = line.split(" ", -1);
    return Long.parseLong(fields[4]) + Long.parseLong(fields[5]) + fields[3].hashCode();
  }
}
