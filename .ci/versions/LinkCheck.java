import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * Prints each class, field and method that the given jars use and this JVM's class path lacks. An
 * application meets only those on the paths that it takes.
 */
public final class LinkCheck {
  private static final Pattern REFERENCE =
      Pattern.compile(
          "(?m)= (?:Class|\\w+ref) +#[#.\\d]+ +// ((?:io|reactor|org/springframework)/[\\w/$]+)(?:\\.\"?([^:\"]+)\"?:(\\S+))?$");

  public static void main(String[] jars) throws Exception {
    Set<String> missing = new TreeSet<>();
    long count = 0;
    for (String jar : jars) {
      for (var use : REFERENCE.matcher(disassemble(jar)).results().toList()) {
        count++;
        try {
          Class<?> owner =
              Class.forName(use.group(1).replace('/', '.'), false, ClassLoader.getSystemClassLoader());
          if (use.group(2) != null && !has(owner, use.group(2) + use.group(3))) {
            missing.add(use.group(1) + "." + use.group(2) + use.group(3));
          }
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
          missing.add(e.getMessage().replace('.', '/'));
        }
      }
    }
    missing.forEach(System.out::println);
    if (count == 0) {
      throw new AssertionError("Found no reference in the output of javap");
    }
  }

  private static String disassemble(String jar) throws Exception {
    try (JarFile file = new JarFile(jar)) {
      Stream<String> classes =
          file.stream()
              .map(entry -> entry.getName())
              .filter(name -> name.matches("io/.*\\.class"))
              .map(name -> name.replace(".class", ""));
      String[] arguments = Stream.concat(Stream.of("-v", "-cp", jar), classes).toArray(String[]::new);
      StringWriter text = new StringWriter();
      ToolProvider.findFirst("javap").orElseThrow().run(new PrintWriter(text), new PrintWriter(System.err), arguments);
      return text.toString();
    }
  }

  private static boolean has(Class<?> type, String member) {
    return type != null
        && (Stream.of(type.getDeclaredFields())
                .anyMatch(field -> member.equals(field.getName() + field.getType().descriptorString()))
            || Stream.of(type.getDeclaredMethods(), type.getDeclaredConstructors())
                .flatMap(Arrays::stream)
                .anyMatch(code -> member.equals(signature(code)))
            || has(type.isInterface() ? Object.class : type.getSuperclass(), member)
            || Stream.of(type.getInterfaces()).anyMatch(parent -> has(parent, member)));
  }

  private static String signature(Executable code) {
    List<Class<?>> parameters = List.of(code.getParameterTypes());
    return code instanceof Method method
        ? method.getName() + MethodType.methodType(method.getReturnType(), parameters).descriptorString()
        : "<init>" + MethodType.methodType(void.class, parameters).descriptorString();
  }
}
