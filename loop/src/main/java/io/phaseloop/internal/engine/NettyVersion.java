package io.phaseloop.internal.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a Netty that is too old or of mixed versions, which would otherwise fail much later, with
 * a linkage error or a cut reply. A class that runs before this check must link beside Netty 4.1,
 * so it converts nothing to an interface that only 4.2 has.
 */
public final class NettyVersion {
  /** The versions that the build's checks run Spring Boot 3 with. */
  public static final String CURE_FOR_BOOT_3 =
      """
      Under Spring Boot 3.5, add these to the <properties> of your pom:
          <netty.version>4.2.22.Final</netty.version>
          <reactor-bom.version>2025.0.10</reactor-bom.version>
      or these to gradle.properties:
          netty.version=4.2.22.Final
          reactor-bom.version=2025.0.10
      To start without phaseloop, set phaseloop.enabled=false.""";

  private static final int[] OLDEST = {4, 2, 7};
  private static final String RECOMMENDED = "4.2.22";
  private static final String ARCH =
      "aarch64".equals(System.getProperty("os.arch")) ? "aarch_64" : "x86_64";

  /** A file from each of the jars that loops or Reactor Netty run on. */
  private static final List<String> LANDMARKS =
      List.of(
          "io/netty/util/AttributeKey.class",
          "io/netty/buffer/ByteBuf.class",
          "io/netty/channel/Channel.class",
          "io/netty/channel/epoll/Epoll.class",
          "io/netty/channel/kqueue/KQueue.class",
          "io/netty/channel/unix/Socket.class",
          "io/netty/channel/uring/IoUring.class",
          "io/netty/handler/codec/ByteToMessageDecoder.class",
          "io/netty/handler/codec/compression/ZlibWrapper.class",
          "io/netty/handler/codec/dns/DnsQuery.class",
          "io/netty/handler/codec/http/HttpRequest.class",
          "io/netty/handler/codec/http2/Http2Frame.class",
          "io/netty/handler/proxy/ProxyHandler.class",
          "io/netty/handler/ssl/SslHandler.class",
          "io/netty/resolver/NameResolver.class",
          "io/netty/resolver/dns/DnsNameResolver.class",
          "META-INF/native/libnetty_transport_native_epoll_" + ARCH + ".so",
          "META-INF/native/libnetty_transport_native_kqueue_" + ARCH + ".jnilib");

  private static final Pattern VERSION_LINE =
      Pattern.compile("(?m)^(netty-[\\w-]+)\\.version=(\\d{1,4}\\.\\d{1,4}\\.\\d{1,4})");

  private static final @Nullable String PROBLEM = problem(NettyVersion.class.getClassLoader());

  private NettyVersion() {}

  public static void require() {
    if (PROBLEM != null) {
      throw new IllegalStateException(PROBLEM);
    }
  }

  /** What is wrong with the Netty that this loader has, and the cure. */
  static @Nullable String problem(ClassLoader loader) {
    NavigableMap<String, Set<String>> jars = jarsByVersion(loader);
    boolean only41 = loader.getResource("io/netty/channel/IoEventLoop.class") == null;
    if (only41 && loader.getResource("io/netty/channel/Channel.class") != null) {
      return "phaseloop needs Netty 4.2.7 or later, but the class path has Netty 4.1. "
          + cure(RECOMMENDED)
          + "\n"
          + CURE_FOR_BOOT_3;
    }
    if (jars.isEmpty()) {
      return null;
    }
    String newest = jars.lastKey();
    boolean tooOld = Arrays.compare(numbers(newest), OLDEST) < 0;
    if (jars.size() == 1) {
      return tooOld
          ? "phaseloop needs Netty 4.2.7 or later, but the class path has Netty %s. %s"
              .formatted(newest, cure(RECOMMENDED))
          : null;
    }
    StringJoiner found = new StringJoiner("; ");
    jars.forEach((version, names) -> found.add(version + " of " + String.join(", ", names)));
    return "Netty's jars must have one version, but the class path has %s. %s"
        .formatted(found, cure(tooOld ? RECOMMENDED : newest));
  }

  private static String cure(String version) {
    return ("Import io.netty:netty-bom:%s.Final, in Maven's <dependencyManagement> or as a Gradle"
            + " platform. Where Spring Boot manages versions, set the property netty.version.")
        .formatted(version);
  }

  /**
   * Asks the very jars that the classes come from. Netty's {@code Version.identify} also believes
   * libraries that carry a renamed Netty of their own, as gRPC does.
   */
  private static NavigableMap<String, Set<String>> jarsByVersion(ClassLoader loader) {
    NavigableMap<String, Set<String>> jars =
        new TreeMap<>((one, other) -> Arrays.compare(numbers(one), numbers(other)));
    for (String landmark : LANDMARKS) {
      URL place = loader.getResource(landmark);
      String jar = place == null ? "" : place.toString();
      if (jar.endsWith(landmark)) {
        List<MatchResult> lines = versionLines(jar.substring(0, jar.length() - landmark.length()));
        List<String> versions = lines.stream().map(line -> line.group(2)).distinct().toList();
        // A jar that merges several may have the lines of a renamed Netty 4.1, or only those.
        boolean merged = lines.size() > 1;
        if (versions.size() == 1 && !(merged && versions.get(0).startsWith("4.1."))) {
          jars.computeIfAbsent(versions.get(0), version -> new LinkedHashSet<>())
              .add(merged ? "a merged jar" : lines.get(0).group(1));
        }
      }
    }
    return jars;
  }

  private static List<MatchResult> versionLines(String jar) {
    try {
      URLConnection file =
          URI.create(jar + "META-INF/io.netty.versions.properties").toURL().openConnection();
      file.setUseCaches(false); // The cache would keep the jar open after a redeployment.
      try (InputStream in = file.getInputStream()) {
        return VERSION_LINE.matcher(new String(in.readAllBytes(), ISO_8859_1)).results().toList();
      }
    } catch (IOException | IllegalArgumentException repackaged) {
      return List.of();
    }
  }

  private static int[] numbers(String version) {
    return Arrays.stream(version.split("\\.", -1)).mapToInt(Integer::parseInt).toArray();
  }
}
