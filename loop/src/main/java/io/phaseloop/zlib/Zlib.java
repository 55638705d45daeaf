package io.phaseloop.zlib;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.CheckReturnValue;
import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.support.Pools;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.LoopStream;
import java.nio.ByteBuffer;
import java.util.zip.Deflater;

/**
 * gzip, deflate and raw deflate. Call the methods on a loop; the work is done in the CPU lane of
 * its pool. Bad input fails with a {@link ZlibException}.
 *
 * <pre>{@code
 * Loop.run(
 *     loop ->
 *         Fs.createReadStream(log)
 *             .pipeThrough(Zlib.createGzip())
 *             .pipeTo(Fs.createWriteStream(packed))
 *             .thenCompose(
 *                 written ->
 *                     Fs.createReadStream(packed)
 *                         .pipeThrough(Zlib.createGunzip())
 *                         .pipeThrough(TextStreams.lines())
 *                         .pipeTo(WritableStream.of(System.out::println))));
 * }</pre>
 *
 * <p>A one-shot method leaves its input's position alone, and the bytes must not change until the
 * promise settles. It decompresses at most {@link ZlibOptions#maxOutputBytes}; streams have no
 * limit, since they hold little.
 *
 * <p>Gunzip reads any number of members. As in Node, a zero byte after a member is padding that
 * ends the data, and so is anything after deflate data. A stream's output ends there, though its
 * input may stay open.
 */
@CheckReturnValue
public final class Zlib {
  private Zlib() {}

  public static Promise<ByteBuffer> gzip(ByteBuffer input) {
    return gzip(input, ZlibOptions.defaults());
  }

  public static Promise<ByteBuffer> gzip(ByteBuffer input, ZlibOptions options) {
    return compress("Zlib.gzip", Format.GZIP, input, options);
  }

  public static Promise<ByteBuffer> gunzip(ByteBuffer input) {
    return gunzip(input, ZlibOptions.defaults());
  }

  public static Promise<ByteBuffer> gunzip(ByteBuffer input, ZlibOptions options) {
    return decompress("Zlib.gunzip", Format.GZIP, input, options);
  }

  /** Compresses into the zlib format, which HTTP calls {@code deflate}. */
  public static Promise<ByteBuffer> deflate(ByteBuffer input) {
    return deflate(input, ZlibOptions.defaults());
  }

  public static Promise<ByteBuffer> deflate(ByteBuffer input, ZlibOptions options) {
    return compress("Zlib.deflate", Format.ZLIB, input, options);
  }

  public static Promise<ByteBuffer> inflate(ByteBuffer input) {
    return inflate(input, ZlibOptions.defaults());
  }

  public static Promise<ByteBuffer> inflate(ByteBuffer input, ZlibOptions options) {
    return decompress("Zlib.inflate", Format.ZLIB, input, options);
  }

  /** Compresses with no header and no checksum. */
  public static Promise<ByteBuffer> deflateRaw(ByteBuffer input) {
    return deflateRaw(input, ZlibOptions.defaults());
  }

  public static Promise<ByteBuffer> deflateRaw(ByteBuffer input, ZlibOptions options) {
    return compress("Zlib.deflateRaw", Format.RAW, input, options);
  }

  public static Promise<ByteBuffer> inflateRaw(ByteBuffer input) {
    return inflateRaw(input, ZlibOptions.defaults());
  }

  public static Promise<ByteBuffer> inflateRaw(ByteBuffer input, ZlibOptions options) {
    return decompress("Zlib.inflateRaw", Format.RAW, input, options);
  }

  public static Compressor createGzip() {
    return createGzip(ZlibOptions.defaults());
  }

  public static Compressor createGzip(ZlibOptions options) {
    return abortable(new Compressor(Format.GZIP, checked(options)), options);
  }

  public static DuplexStream<ByteBuffer, ByteBuffer> createGunzip() {
    return createGunzip(ZlibOptions.defaults());
  }

  public static DuplexStream<ByteBuffer, ByteBuffer> createGunzip(ZlibOptions options) {
    return abortable(new Decompressor(Format.GZIP, checked(options)), options);
  }

  public static Compressor createDeflate() {
    return createDeflate(ZlibOptions.defaults());
  }

  public static Compressor createDeflate(ZlibOptions options) {
    return abortable(new Compressor(Format.ZLIB, checked(options)), options);
  }

  public static DuplexStream<ByteBuffer, ByteBuffer> createInflate() {
    return createInflate(ZlibOptions.defaults());
  }

  public static DuplexStream<ByteBuffer, ByteBuffer> createInflate(ZlibOptions options) {
    return abortable(new Decompressor(Format.ZLIB, checked(options)), options);
  }

  public static Compressor createDeflateRaw() {
    return createDeflateRaw(ZlibOptions.defaults());
  }

  public static Compressor createDeflateRaw(ZlibOptions options) {
    return abortable(new Compressor(Format.RAW, checked(options)), options);
  }

  public static DuplexStream<ByteBuffer, ByteBuffer> createInflateRaw() {
    return createInflateRaw(ZlibOptions.defaults());
  }

  public static DuplexStream<ByteBuffer, ByteBuffer> createInflateRaw(ZlibOptions options) {
    return abortable(new Decompressor(Format.RAW, checked(options)), options);
  }

  private static Promise<ByteBuffer> compress(
      String operation, Format format, ByteBuffer input, ZlibOptions options) {
    ByteBuffer own = requireNonNull(input, "input must not be null").slice();
    return submit(
        operation,
        options,
        () -> {
          Framing framing = new Framing(format);
          framing.count(own);
          Block whole = new Block(framing.header(options.values.level), own, 0, framing.trailer());
          Deflater deflater = options.values.codecs.newDeflater(options.values.level);
          try {
            return whole.deflate(deflater, options);
          } finally {
            deflater.end();
          }
        });
  }

  private static Promise<ByteBuffer> decompress(
      String operation, Format format, ByteBuffer input, ZlibOptions options) {
    ByteBuffer own = requireNonNull(input, "input must not be null").slice();
    return submit(operation, options, () -> decodeAll(format, own, options));
  }

  private static ByteBuffer decodeAll(Format format, ByteBuffer input, ZlibOptions options)
      throws ZlibException {
    Output output = new Output(4L * input.remaining(), options.values.maxOutputBytes + 1);
    try (Decoder decoder = new Decoder(format, options)) {
      decoder.decode(input, output);
      if (output.isFull()) {
        throw ZlibException.tooLarge(options.values.maxOutputBytes);
      }
      if (!decoder.isComplete()) {
        throw ZlibException.cutShort();
      }
      return output.toBuffer();
    }
  }

  private static Promise<ByteBuffer> submit(
      String operation, ZlibOptions options, ThrowingSupplier<ByteBuffer> job) {
    Lane lane = Pools.current(operation).cpu();
    AbortSignal signal = checked(options).values.signal;
    return signal == null
        ? lane.submit(job)
        : Pools.unlessAborted(lane.submit(job, signal), signal);
  }

  private static <S extends LoopStream> S abortable(S stream, ZlibOptions options) {
    if (options.values.signal != null) {
      stream.abortOn(options.values.signal);
    }
    return stream;
  }

  private static ZlibOptions checked(ZlibOptions options) {
    return requireNonNull(options, "options must not be null");
  }
}
