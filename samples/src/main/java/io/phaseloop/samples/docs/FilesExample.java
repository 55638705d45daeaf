package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.SystemException;
import io.phaseloop.fs.Fs;
import java.nio.file.Path;

/** Updates a file that may not exist yet. */
public final class FilesExample {
  private FilesExample() {}

  public static void main(String[] args) {
    Path settings = Path.of(args[0], "settings.txt");
    Loop.run(
        loop ->
            Fs.readText(settings)
                .catchError(SystemException.class, FilesExample::defaults)
                .thenCompose(text -> Fs.replaceFile(settings, text + "colour=blue\n"))
                .thenCompose(replaced -> Fs.stat(settings))
                .thenAccept(stats -> System.out.println(stats.size() + " bytes")));
  }

  private static String defaults(SystemException error) throws SystemException {
    if (!error.code().equals("ENOENT")) {
      throw error;
    }
    return "size=12\n";
  }
}
