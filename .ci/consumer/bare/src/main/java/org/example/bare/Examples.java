package org.example.bare;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs examples of the docs in one JVM. Takes a scratch directory, and then their names. */
public final class Examples {
  private Examples() {}

  public static void main(String[] args) throws Exception {
    List<String> names = List.of(args).subList(1, args.length);
    for (String name : names) {
      Path directory = Files.createTempDirectory(Path.of(args[0]), "example");
      Class.forName("io.phaseloop.samples." + name.replace('/', '.'))
          .getMethod("main", String[].class)
          .invoke(null, (Object) new String[] {directory.toString()});
    }
    System.out.println("Ran " + names.size() + " examples");
  }
}
