package io.phaseloop.bench.net;

import java.io.File;
import java.nio.file.Path;
import java.util.Locale;

/**
 * Optional jars of Netty that every Java server of a row gets. They are kept off the usual class
 * path, where they would change stock Reactor Netty.
 */
enum AddOn {
  DEFAULT,
  IO_URING,
  BORINGSSL;

  /** The second argument of a server program, and the folder of the jars. */
  String argument() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The build leaves the jars beside this module's classes, which lead the class path. */
  String addTo(String classPath) {
    Path classes = Path.of(classPath.split(File.pathSeparator, 2)[0]);
    return this == DEFAULT
        ? classPath
        : classPath
            + File.pathSeparator
            + classes.resolveSibling(argument())
            + File.separator
            + "*";
  }
}
