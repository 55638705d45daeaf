package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.Stats;
import io.phaseloop.process.Stdio;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.stream.WritableStream;
import java.io.PrintStream;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * {@code ./demo checksums DIR}: a Reactor pipeline that prints the SHA-256 of every regular file
 * below a directory, in the form that {@code sha256sum -c} reads.
 */
public final class Checksums {
  private static final int FILES_AT_ONCE = 8;

  private final Supplier<WritableStream<ByteBuffer>> out;
  private final PrintStream err;
  private int status;

  Checksums(Supplier<WritableStream<ByteBuffer>> out, PrintStream err) {
    this.out = out;
    this.err = err;
  }

  public static void main(String[] args) {
    System.exit(new Checksums(Stdio::stdout, System.err).run(List.of(args)));
  }

  /** Returns the exit status. */
  int run(List<String> args) {
    return Console.withPath(args, "checksums DIR", err, this::print);
  }

  private Promise<Integer> print(Path directory) {
    Loop loop = Loop.current();
    Flux<ByteBuffer> lines =
        LoopFlux.read(loop, () -> Fs.walk(directory, this::report))
            .filter(Stats::isFile)
            .map(Stats::path)
            .flatMapSequential(file -> line(loop, file), FILES_AT_ONCE);
    return out.get().pipeFrom(lines).then(written -> status);
  }

  /** A file or a directory that cannot be read is reported, and the rest go on. */
  private void report(SystemException error) {
    status = Console.fail(err, error.getMessage());
  }

  private Mono<ByteBuffer> line(Loop loop, Path file) {
    return Mono.zip(
            LoopFlux.mono(loop, () -> Crypto.hash("SHA-256", Fs.createReadStream(file))),
            LoopFlux.mono(loop, () -> loop.pool().files().submit(() -> rawName(file))),
            Checksums::format)
        .doOnError(SystemException.class, this::report)
        .onErrorComplete(SystemException.class);
  }

  /** A line whose name has escapes in it begins with a backslash. */
  private static ByteBuffer format(byte[] digest, String name) {
    String escaped = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
    String mark = escaped.equals(name) ? "" : "\\";
    return ISO_8859_1.encode(mark + HexFormat.of().formatHex(digest) + "  " + escaped + "\n");
  }

  /**
   * The bytes of a path, a char for each. Its text would lose those that the locale cannot decode,
   * but its URI keeps them. Making that looks at the file, so this blocks.
   */
  private static String rawName(Path file) {
    String encoded = URI.create(file.toUri().toASCIIString()).getRawPath().replace("+", "%2B");
    List<String> names = List.of(URLDecoder.decode(encoded, ISO_8859_1).split("/", -1));
    String root = file.getRoot() == null ? "" : file.getRoot().toString().replace('\\', '/');
    return root + String.join("/", names.subList(names.size() - file.getNameCount(), names.size()));
  }
}
