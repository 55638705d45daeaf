package io.phaseloop;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The GNU C library's translations for the locale of this process. The JDK reports most failures of
 * the system only as that library's message, and the only way back to a code is its catalog. Other
 * C libraries speak English. Thread-safe.
 */
final class LibcMessages {
  private static final List<String> DIRECTORIES =
      List.of("/usr/share/locale", "/usr/share/locale-langpack");

  // The header of a gettext catalog.
  private static final int MAGIC = 0x950412de;
  private static final int COUNT_AT = 8;
  private static final int ORIGINALS_AT = 12;
  private static final int TRANSLATIONS_AT = 16;

  private LibcMessages() {}

  /** Gives each English message with its translation. In an English locale there are none. */
  static void forEach(BiConsumer<String, String> action) throws IOException {
    for (String language : languages()) {
      for (String directory : DIRECTORIES) {
        Path catalog = Path.of(directory, language, "LC_MESSAGES", "libc.mo");
        if (Files.isReadable(catalog)) {
          // Not a channel, which an interrupt would close.
          try (InputStream in = new FileInputStream(catalog.toFile())) {
            read(ByteBuffer.wrap(in.readAllBytes()), action);
          }
        }
      }
    }
  }

  /** The catalogs that gettext may try: {@code pt_BR.UTF-8} gives {@code pt_BR} and {@code pt}. */
  private static List<String> languages() {
    String locale =
        Stream.of("LC_ALL", "LC_MESSAGES", "LANG")
            .map(System::getenv)
            .filter(value -> value != null && !value.isEmpty())
            .findFirst()
            .orElse("C");
    String preferred = Objects.requireNonNullElse(System.getenv("LANGUAGE"), "");
    List<String> languages = new ArrayList<>();
    for (String name : (preferred + ":" + locale).split(":", -1)) {
      languages.add(name.replaceAll("[.@].*", ""));
      languages.add(name.replaceAll("[_.@].*", ""));
    }
    return languages.stream().filter(name -> name.matches("[a-z]+(_[A-Z]+)?")).distinct().toList();
  }

  private static void read(ByteBuffer catalog, BiConsumer<String, String> action) {
    if (catalog.getInt(0) != MAGIC) {
      catalog.order(ByteOrder.LITTLE_ENDIAN);
    }
    // The first entry describes the catalog.
    String about = text(catalog, TRANSLATIONS_AT, 0, ISO_8859_1);
    Charset charset = Charset.forName(about.replaceAll("(?s).*charset=(\\S+).*", "$1"));
    for (int i = 1; i < catalog.getInt(COUNT_AT); i++) {
      action.accept(
          text(catalog, ORIGINALS_AT, i, ISO_8859_1), text(catalog, TRANSLATIONS_AT, i, charset));
    }
  }

  /** A table has a length and an offset for each entry. */
  private static String text(ByteBuffer catalog, int table, int index, Charset charset) {
    int entry = catalog.getInt(table) + 2 * Integer.BYTES * index;
    ByteBuffer text = catalog.slice(catalog.getInt(entry + Integer.BYTES), catalog.getInt(entry));
    return charset.decode(text).toString();
  }
}
