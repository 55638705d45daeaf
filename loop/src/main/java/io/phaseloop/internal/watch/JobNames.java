package io.phaseloop.internal.watch;

import io.phaseloop.internal.util.Operation;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Names our own pool jobs by what they do. It goes by the package of a job's function and by what
 * that has captured, so a job pays nothing for having a name. Thread-safe.
 */
final class JobNames {
  private static final Map<String, String> BY_PACKAGE =
      Map.of(
          "io.phaseloop.fs", "file I/O",
          "io.phaseloop.zlib", "zlib",
          "io.phaseloop.crypto", "crypto",
          "io.phaseloop.dns", "name lookup",
          "io.phaseloop.net", "TLS",
          "io.phaseloop.net.internal.tls", "TLS",
          "io.phaseloop.process", "child process");

  /** So that a recording holds each name once. */
  private static final Map<String, String> BY_FILE_OPERATION = new ConcurrentHashMap<>();

  private static final ClassCache<Clue> CLUES = new ClassCache<>(JobNames::clueOf);

  private record Clue(@Nullable String name, @Nullable Field operation) {}

  private JobNames() {}

  private static Clue clueOf(Class<?> type) {
    String name = BY_PACKAGE.get(type.getPackageName());
    if (name != null) {
      for (Field field : type.getDeclaredFields()) {
        if (Operation.class.isAssignableFrom(field.getType()) && field.trySetAccessible()) {
          return new Clue(name, field);
        }
      }
    }
    return new Clue(name, null);
  }

  /** Null unless this function of a job is from one of the packages that send jobs. */
  static @Nullable String of(Object function) {
    Clue clue = CLUES.get(function.getClass());
    return clue.operation != null
            && CallbackNames.read(clue.operation, function) instanceof Operation call
        ? BY_FILE_OPERATION.computeIfAbsent(call.operation(), operation -> "file " + operation)
        : clue.name;
  }
}
