package io.phaseloop.samples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows the links between the pages of the manual. */
class DocLinksTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<String> broken = new ArrayList<>();
    for (Path folder : List.of(ROOT, ROOT.resolve("docs"))) {
      for (Path page : pagesIn(folder)) {
        brokenLinks(page).forEach(link -> broken.add(page.getFileName() + ": " + link));
      }
    }

    assertThat(broken).isEmpty();
  }

  @Test
  void readmeListsEveryPage() throws IOException {
    List<String> rows =
        pagesIn(ROOT.resolve("docs")).stream()
            .map(page -> "](docs/" + page.getFileName() + ") |")
            .toList();

    assertThat(Files.readString(ROOT.resolve("README.md"))).contains(rows);
  }

  @Test
  void findsAMissingFileAndAMissingHeading(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("other.md"), "# The `loop`'s end\n```sh\n# comment\n```\n");
    Path page =
        Files.writeString(
            folder.resolve("page.md"),
            """
            # Top
            [a](other.md) [b](other.md#the-loops-end) [c](#top) [d](https://example.org)
            [e](gone.md) [f](other.md#top) [g](#gone) [h](other.md#comment)
            """);

    assertThat(brokenLinks(page))
        .containsExactly("gone.md", "other.md#top", "#gone", "other.md#comment");
  }

  private static List<String> brokenLinks(Path page) throws IOException {
    List<String> broken = new ArrayList<>();
    for (String link : find(LINK, page)) {
      String[] parts = link.split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      if (!Files.exists(target) || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
        broken.add(link);
      }
    }
    return broken;
  }

  /** As GitHub makes them from headings. */
  private static List<String> anchors(Path page) throws IOException {
    return find(HEADING, page).stream()
        .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  /** The first group of each match outside the page's code blocks. */
  private static List<String> find(Pattern pattern, Path page) throws IOException {
    String prose = CodeBlock.removeAllFrom(Files.readString(page));
    return pattern.matcher(prose).results().map(match -> match.group(1)).toList();
  }

  private static List<Path> pagesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".md")).sorted().toList();
    }
  }
}
