package io.phaseloop.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Made-up class paths. {@code .ci/check-versions} tries real ones. */
class NettyVersionTest {
  private static final String HTTP = "io/netty/handler/codec/http/HttpRequest.class";
  private static final String[] TRANSPORT = {
    "io/netty/channel/Channel.class", "io/netty/channel/IoEventLoop.class"
  };

  private final List<URL> classPath = new ArrayList<>();
  @TempDir Path directory;

  @Test
  void olderNettyIsRefusedWithTheCure() throws IOException {
    add("netty-transport.version=4.2.6.Final", TRANSPORT);
    assertThat(problem())
        .contains("needs Netty 4.2.7", "has Netty 4.2.6", "netty-bom:4.2.22.Final");
  }

  @Test
  void mixIsRefusedByNameWithItsNewestAsTheCure() throws IOException {
    add("netty-transport.version=4.2.9.Final", TRANSPORT);
    add("netty-codec-http.version=4.2.10.Final", HTTP);
    assertThat(problem())
        .contains("4.2.9 of netty-transport; 4.2.10 of netty-codec-http", "netty-bom:4.2.10.Final");
  }

  @Test
  void jarsThatWeDoNotRunOnHaveNoSay() throws IOException {
    add("netty-transport.version=4.1.100.Final", "io/grpc/netty/shaded/" + TRANSPORT[0]);
    add("netty-tcnative.version=2.0.70.Final", "io/netty/internal/tcnative/SSL.class");
    add("netty-transport.version=4.2.7.Final", TRANSPORT);
    add("netty-codec-http.version=4.2.7.Final-vendor-1", HTTP);
    add("netty-codec-http.version=4.2.9.Final", HTTP);
    assertThat(problem()).isNull();
  }

  @Test
  void mergedJarIsNotJudgedByTheLinesOfARenamedNetty() throws IOException {
    add("netty-transport.version=4.1.100.Final\nnetty-buffer.version=4.1.100.Final", TRANSPORT);
    assertThat(problem()).isNull();
  }

  @Test
  void olderNettyIsFoundInAMergedJarToo() throws IOException {
    add("netty-transport.version=4.2.6.Final\nnetty-buffer.version=4.2.6.Final", TRANSPORT);
    assertThat(problem()).contains("has Netty 4.2.6");
  }

  private void add(String versions, String... files) throws IOException {
    Path root = directory.resolve("jar " + classPath.size());
    for (String file : files) {
      Files.createDirectories(root.resolve(file).getParent());
      Files.createFile(root.resolve(file));
    }
    Path meta = Files.createDirectories(root.resolve("META-INF"));
    Files.writeString(meta.resolve("io.netty.versions.properties"), versions);
    classPath.add(root.toUri().toURL());
  }

  private String problem() throws IOException {
    try (URLClassLoader loader = new URLClassLoader(classPath.toArray(URL[]::new), null)) {
      return NettyVersion.problem(loader);
    }
  }
}
