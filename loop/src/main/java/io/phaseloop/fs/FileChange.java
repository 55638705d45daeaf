package io.phaseloop.fs;

import java.nio.file.Path;

/**
 * What {@link Fs#watch} has seen. By the time it is read, the file may have changed again.
 *
 * @param path the entry, resolved against the watched path. For an overflow, the watched path
 */
public record FileChange(Kind kind, Path path) {
  /** A rename is the deletion of one name and the creation of another. */
  public enum Kind {
    CREATED,
    /** The content or an attribute. */
    MODIFIED,
    DELETED,
    /** Changes came faster than they were read, and some are lost. Look at the files afresh. */
    OVERFLOW
  }
}
