package io.phaseloop.samples;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A fenced block of a Markdown page, or an example in Javadoc, and the line on which it starts. */
record CodeBlock(String language, long line, String text) {
  private static final Pattern FENCED =
      Pattern.compile("(?ms)^[ \\t]*(`{3,})[ \\t]*(\\w*)[^\\n]*\\n(.*?)^[ \\t]*\\1[ \\t]*$");

  private static final Pattern IN_JAVADOC =
      Pattern.compile("(?s)<pre>\\{@code\\n(.*?) *\\* }</pre>");

  static List<CodeBlock> allInJavadoc(String source) {
    return IN_JAVADOC
        .matcher(source)
        .results()
        .map(
            match ->
                new CodeBlock(
                    "java",
                    source.substring(0, match.start()).lines().count(),
                    match.group(1).replaceAll("(?m)^ *\\*", "")))
        .toList();
  }

  static List<CodeBlock> allIn(String page) {
    List<CodeBlock> blocks = new ArrayList<>();
    for (Matcher match = FENCED.matcher(page); match.find(); ) {
      long line = page.substring(0, match.start()).lines().count() + 1;
      blocks.add(new CodeBlock(match.group(2), line, match.group(3)));
    }
    return blocks;
  }

  static String removeAllFrom(String page) {
    return FENCED.matcher(page).replaceAll("");
  }

  /** Whether the block's lines stand together in the text, whole, apart from indentation. */
  boolean standsIn(String other) {
    return unindented(other).contains(unindented(text));
  }

  private static String unindented(String text) {
    return text.lines().map(String::strip).collect(joining("\n", "\n", "\n"));
  }
}
