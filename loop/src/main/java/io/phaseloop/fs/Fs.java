package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.WorkerPool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** The file system, without blocking. Call it on a loop; the work is done in that loop's pool. */
public final class Fs {
  private Fs() {}

  /** A whole file's bytes. */
  public static Promise<ByteBuffer> readFile(Path path) {
    requireNonNull(path, "path must not be null");
    return WorkerPool.current("Fs.readFile")
        .files()
        .submit(
            () -> {
              try {
                return ByteBuffer.wrap(Files.readAllBytes(path));
              } catch (IOException e) {
                throw SystemException.from(e, "open").withPath(path);
              }
            });
  }

  /** Describes a file, following links. */
  public static Promise<Stats> stat(Path path) {
    requireNonNull(path, "path must not be null");
    return WorkerPool.current("Fs.stat")
        .files()
        .submit(
            () -> {
              try {
                return new Stats(Files.readAttributes(path, BasicFileAttributes.class));
              } catch (IOException e) {
                throw SystemException.from(e, "stat").withPath(path);
              }
            });
  }
}
