package io.phaseloop;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.dns.DnsResolver;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.http.Url;
import io.phaseloop.http.UrlSearchParams;
import io.phaseloop.net.Net;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.process.Command;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.LoopStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.zlib.ZlibOptions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.AnnotatedTypeVariable;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rules that hold for every member of the API, so also for the next one. */
class ApiRulesTest {
  private static final Pattern HIDDEN = Pattern.compile("io\\.phaseloop\\.(\\w+\\.)?internal\\.");

  private static final List<Class<?>> TYPES =
      new ClassFileImporter()
              .withImportOption(new ImportOption.DoNotIncludeTests())
              .importPackages("io.phaseloop")
              .stream()
              .filter(type -> !HIDDEN.matcher(type.getName()).find())
              .<Class<?>>map(JavaClass::reflect)
              .filter(ApiRulesTest::isPublic)
              .sorted(comparing(Class::getName))
              .toList();

  @Test
  void noSignatureNamesAHiddenType() {
    List<String> signatures = new ArrayList<>();
    for (Class<?> type : TYPES) {
      signatures.add(
          "%s extends %s implements %s"
              .formatted(
                  type, type.getGenericSuperclass(), Arrays.toString(type.getGenericInterfaces())));
      Stream.concat(Stream.of(type.getDeclaredMethods()), Stream.of(type.getDeclaredConstructors()))
          .filter(member -> (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0)
          .forEach(member -> signatures.add(member.toGenericString()));
    }
    assertThat(signatures).hasSizeGreaterThan(500);
    assertThat(signatures).filteredOn(text -> HIDDEN.matcher(text).find()).isEmpty();
  }

  @Test
  void refAndUnrefChain() {
    assertThat(methods().filter(method -> method.getName().matches("(un)?ref")))
        .isNotEmpty()
        .allMatch(method -> method.getReturnType() == method.getDeclaringClass());
  }

  @Test
  void closeIsAutoCloseableOrReturnsWhatToWaitFor() {
    assertThat(methods().filter(m -> m.getName().equals("close") && m.getParameterCount() == 0))
        .hasSizeGreaterThan(10)
        .allMatch(
            close ->
                close.getReturnType() == void.class
                    ? AutoCloseable.class.isAssignableFrom(close.getDeclaringClass())
                    : close.getReturnType() == Promise.class
                        || close.getReturnType() == CompletableFuture.class);
  }

  @Test
  void signalIsTheLastArgument() {
    assertThat(methods().filter(m -> List.of(m.getParameterTypes()).contains(AbortSignal.class)))
        .hasSizeGreaterThan(20)
        .allMatch(m -> m.getParameterTypes()[m.getParameterCount() - 1] == AbortSignal.class);
  }

  @Test
  void everyTimeoutOptionTakesZero() {
    List<Object> options =
        List.of(
            Command.of("unused"),
            DnsResolver.of("127.0.0.1"),
            HttpOptions.defaults(),
            Loop.builder(),
            SocketOptions.defaults(),
            TlsOptions.defaults(),
            WorkerPool.builder());
    assertThat(methods().filter(m -> m.getName().matches("timeout|(?!set|on).*Timeout|stallLimit")))
        .filteredOn(method -> !Modifier.isStatic(method.getModifiers()))
        .hasSizeGreaterThan(8)
        .allSatisfy(
            method ->
                assertThat(options)
                    .filteredOn(method.getDeclaringClass()::isInstance)
                    .singleElement()
                    .satisfies(receiver -> method.invoke(receiver, Duration.ZERO)));
  }

  @Test
  void valueBelowItsRangeHasNodesCodeInEveryPackage() {
    Duration negative = Duration.ofSeconds(-1);
    List<ThrowingCallable> calls =
        List.of(
            () -> HighWaterMark.bytes(-1),
            () -> ReadOptions.defaults().start(-1),
            () -> ZlibOptions.defaults().maxOutputBytes(-1),
            () -> Loop.runAndGet(loop -> Crypto.randomBytes(-1)),
            () -> DnsResolver.of("127.0.0.1").timeout(negative),
            () -> SocketOptions.defaults().connectTimeout(negative),
            () -> HttpOptions.defaults().maxHeaderSize(0),
            () -> Command.of("unused").grace(negative));
    for (ThrowingCallable call : calls) {
      assertThatIllegalArgumentException()
          .isThrownBy(call)
          .matches(e -> e instanceof CodedError coded && coded.code().equals("ERR_OUT_OF_RANGE"));
    }
  }

  @Test
  void nullArgumentThrowsAtTheCallAndIsNamed(@TempDir Path folder) throws IOException {
    List<String> faults = new ArrayList<>();
    List<Method> tried = new ArrayList<>();
    try (ServerSocket peer = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      Samples samples = new Samples(Files.createFile(folder.resolve("file")), peer);
      for (Method method : methods().filter(Samples::hasReceiver).toList()) {
        AnnotatedType[] types = method.getAnnotatedParameterTypes();
        for (int i = 0; i < types.length; i++) {
          if (!method.getParameterTypes()[i].isPrimitive() && !isNullable(types[i])) {
            tried.add(method);
            String outcome = callWithNull(samples, method, i);
            if (!outcome.matches("java.lang.NullPointerException: .* must not be null.*")) {
              faults.add("%s, argument %d: %s".formatted(method, i, outcome));
            }
          }
        }
      }
    }
    assertThat(tried).hasSizeGreaterThan(300);
    assertThat(String.join("\n", faults)).isEmpty();
  }

  private static String callWithNull(Samples samples, Method method, int index) {
    List<String> outcome = new ArrayList<>();
    Loop.builder()
        .errorHandler(error -> {})
        .run(
            loop -> {
              try {
                boolean isStatic = Modifier.isStatic(method.getModifiers());
                Object receiver = isStatic ? null : samples.of(method.getDeclaringClass());
                Object[] arguments = new Object[method.getParameterCount()];
                for (int i = 0; i < arguments.length; i++) {
                  arguments[i] = i == index ? null : samples.argument(method, i);
                }
                method.invoke(receiver, arguments);
                outcome.add("accepted");
              } catch (InvocationTargetException e) {
                outcome.add(String.valueOf(e.getCause()));
              } catch (Exception e) {
                outcome.add("not called: " + e);
              } finally {
                loop.close();
              }
            });
    return outcome.get(0);
  }

  private static Stream<Method> methods() {
    return TYPES.stream()
        .filter(type -> !type.isEnum() && !type.isRecord())
        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
        .filter(method -> Modifier.isPublic(method.getModifiers()) && !method.isSynthetic())
        .sorted(comparing(Method::toString));
  }

  private static boolean isPublic(Class<?> type) {
    Class<?> outer = type.getEnclosingClass();
    return Modifier.isPublic(type.getModifiers()) && (outer == null || isPublic(outer));
  }

  private static boolean isNullable(AnnotatedType type) {
    return type.isAnnotationPresent(Nullable.class)
        || (type instanceof AnnotatedTypeVariable variable
            && isNullable(variable.getAnnotatedBounds()[0]));
  }

  /** Makes valid arguments and receivers, on a loop. They reach only this file and this peer. */
  private record Samples(Path file, ServerSocket peer) {
    private static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();

    /** Users implement these, or get them only in the course of some work. */
    private static final Pattern NO_RECEIVER =
        Pattern.compile(
            "Throwing.*|.*Handler|Step|Callback|Headers|IncomingMessage|ServerResponse|FileHandle|Stats"
                + "|TestLoop|ChildProcess|Worker|PhaseMeter|LoopDelay|Timeline.*");

    static boolean hasReceiver(Method method) {
      return Modifier.isStatic(method.getModifiers())
          || !NO_RECEIVER.matcher(method.getDeclaringClass().getSimpleName()).matches();
    }

    Object argument(Method method, int index) throws Exception {
      Class<?> type = method.getParameterTypes()[index];
      if (type == String.class && method.getDeclaringClass() == Crypto.class) {
        return "SHA-256";
      }
      return of(type);
    }

    Object of(Class<?> type) throws Exception {
      if (type.isEnum()) {
        return type.getEnumConstants()[0];
      }
      if (type.isArray()) {
        return Array.newInstance(type.getComponentType(), 0);
      }
      InetSocketAddress address = (InetSocketAddress) peer.getLocalSocketAddress();
      return switch (type.getSimpleName()) {
        case "int" -> address.getPort();
        case "long" -> 0L;
        case "boolean" -> true;
        case "String", "Object" -> HOST;
        case "Path" -> file;
        case "List", "Iterable" -> List.of();
        case "Set" -> Set.of();
        case "Map" -> Map.of();
        case "Class" -> Exception.class;
        case "Duration" -> Duration.ofSeconds(1);
        case "Instant" -> Instant.EPOCH;
        case "Charset" -> StandardCharsets.UTF_8;
        case "CodingErrorAction" -> CodingErrorAction.REPORT;
        case "ByteBuffer" -> ByteBuffer.allocate(1);
        case "InputStream" -> new ByteArrayInputStream(new byte[0]);
        case "OutputStream" -> new ByteArrayOutputStream();
        case "KeyStore" -> KeyStore.getInstance("PKCS12");
        case "SocketAddress", "InetSocketAddress" -> address;
        case "Throwable", "SystemException" -> SystemException.of("EIO", "read");
        case "Loop" -> Loop.current();
        case "LoopBuilder" -> Loop.builder();
        case "LoopGroup" -> closedGroup();
        case "Builder" -> WorkerPool.builder();
        case "Lane" -> WorkerPool.shared().cpu();
        case "AbortSignal" -> new AbortController().signal();
        case "Hook" -> Loop.current().onPrepare(() -> {});
        case "Event" -> Event.named("event");
        case "Promise" -> Promise.resolve();
        case "LoadShedding" -> LoadShedding.after(Duration.ofSeconds(1));
        case "Resolvers" -> Promise.withResolvers();
        case "HighWaterMark" -> HighWaterMark.objects();
        case "FileReadStream" -> Fs.createReadStream(file);
        case "Url" -> Url.parse("http://" + HOST);
        case "UrlSearchParams" -> UrlSearchParams.empty();
        case "FileWriteStream", "ByteSink" -> Fs.createWriteStream(file);
        case "DnsResolver" -> DnsResolver.of(List.of(address));
        case "Command" -> Command.of(file.toString());
        case "Server" -> Net.createServer();
        case "HttpServer" -> Http.createServer((request, response) -> response.end());
        case "Socket" -> Net.connect(address);
        default -> byShape(type);
      };
    }

    private static Object byShape(Class<?> type) throws ReflectiveOperationException {
      if (LoopStream.class.isAssignableFrom(type)) {
        return TransformStream.passThrough(HighWaterMark.objects());
      }
      if (type.isInterface()) {
        return Proxy.newProxyInstance(
            Loop.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, values) -> null);
      }
      return type.getSimpleName().endsWith("Options")
          ? type.getMethod("defaults").invoke(null)
          : type.getConstructor().newInstance();
    }

    private static LoopGroup closedGroup() {
      try (LoopGroup group = LoopGroup.start(1)) {
        return group;
      }
    }
  }
}
