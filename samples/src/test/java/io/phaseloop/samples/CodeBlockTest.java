package io.phaseloop.samples;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CodeBlockTest {
  @Test
  void findsEveryFencedBlockAlsoInAList() {
    String page = "# Title\n```java\na();\n```\n- item\n  ```output\n  b\n  ```\n```\nc\n```";

    assertThat(CodeBlock.allIn(page))
        .containsExactly(
            new CodeBlock("java", 2, "a();\n"),
            new CodeBlock("output", 6, "  b\n"),
            new CodeBlock("", 9, "c\n"));
  }

  @Test
  void onlyIndentationMayDiffer() {
    CodeBlock block = new CodeBlock("java", 1, "a();\n  b();\n");

    assertThat(block.standsIn("{\n    a();\n        b();\n}")).isTrue();
    assertThat(block.standsIn("a();\nc();\nb();")).isFalse();
    assertThat(block.standsIn("// a();\nb();")).isFalse();
    assertThat(block.standsIn("a();\nb(); c();")).isFalse();
  }
}
