package io.phaseloop;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Packages depend only downwards. */
class LayersTest {
  private static final String ROOT = "io.phaseloop";

  /** The one internal package that stands on the root package, and not below it. */
  private static final String SUPPORT = "internal.support";

  /** From the bottom up. A name covers its subpackages; the empty one is the root package. */
  private static final List<Set<String>> LAYERS =
      List.of(
          Set.of("internal"),
          Set.of(""),
          Set.of(SUPPORT),
          Set.of("stream"),
          Set.of("fs", "zlib", "crypto", "dns"),
          Set.of("net"),
          Set.of("http", "process", "monitor"));

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void noClassUsesAPackageAboveOrBesideItsOwn() {
    assertThat(CLASSES.contain(Loop.class)).isTrue();
    assertThat(
            CLASSES.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> !mayUse(use.getOriginClass(), use.getTargetClass()))
                .map(use -> use.getDescription()))
        .isEmpty();
  }

  @Test
  void internalPackagesHaveNoCycle() {
    SlicesRuleDefinition.slices()
        .matching(ROOT + ".internal.(*)..")
        .should()
        .beFreeOfCycles()
        .check(CLASSES);
  }

  private static boolean mayUse(JavaClass user, JavaClass used) {
    return !used.getPackageName().startsWith(ROOT)
        || part(user).equals(part(used))
        || layer(part(user)) > layer(part(used));
  }

  private static String part(JavaClass type) {
    String name = (type.getPackageName() + ".").substring(ROOT.length() + 1);
    return name.startsWith(SUPPORT + ".") ? SUPPORT : name.replaceAll("\\..*", "");
  }

  private static int layer(String part) {
    return IntStream.range(0, LAYERS.size())
        .filter(layer -> LAYERS.get(layer).contains(part))
        .findFirst()
        .orElseThrow(() -> new AssertionError("Package " + part + " is in no layer"));
  }
}
