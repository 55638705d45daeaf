package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.netty.http.HttpResources;
import reactor.netty.tcp.TcpResources;

/** What a context leaves behind. */
@Timeout(ChildJvm.LIMIT_SECONDS)
class RedeployTest {
  @Test
  void stoppedContextHasNoHttpLoopsAsACheckpointRequires() throws InterruptedException {
    try (App app = App.start()) {
      app.threadOf(WebClient.create());
      app.context().stop();
      assertThat(survivors("http-phaseloop-.*")).isEmpty();

      // As a bean may, while it is destroyed.
      try (App other =
          App.start("phaseloop.enabled=false", "spring.reactor.netty.shutdown-quiet-period=0")) {
        assertThat(other.threadOf(WebClient.create())).startsWith("http-phaseloop-");
      }
    }
    assertThat(survivors("http-phaseloop-.*")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void restartsLeaveNoThreadDescriptorOrClassLoader(boolean share) throws Exception {
    assertThat(
            ChildJvm.run(
                Restarts.class,
                ChildJvm.classPathWithout(""),
                "-XX:SoftRefLRUPolicyMSPerMB=0", // Spring's caches hold loaders softly.
                "-Dphaseloop.share-loops=" + share,
                "-Dreactor.netty.ioSelectCount=1"))
        .contains("http-select-phaseloop-1 accepts", "threads [], pollers 0, loaders 0");
  }

  /** Gives each thread time to end. */
  private static List<String> survivors(String names) throws InterruptedException {
    List<Thread> threads =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().matches(names))
            .toList();
    for (Thread thread : threads) {
      thread.join(5_000);
    }
    return threads.stream().filter(Thread::isAlive).map(Thread::getName).toList();
  }

  /** Gives each start a class loader of its own, as Boot's developer tools do. */
  static final class Restarts {
    public static void main(String[] args) throws Exception {
      // The libraries' lasting threads and caches take this first start's loader.
      serve("phaseloop.enabled=false");
      List<WeakReference<ClassLoader>> loaders = List.of(restart(), restart());
      // Boot leaves the latest context's environment with the logging system.
      serve("phaseloop.enabled=false");
      List<String> threads = survivors(".*phaseloop.*");
      for (int i = 0; i < 50 && loaders.stream().anyMatch(loader -> loader.get() != null); i++) {
        System.gc();
      }
      System.out.printf(
          "threads %s, pollers %d, loaders %d%n",
          threads,
          pollers(),
          loaders.stream().map(WeakReference::get).filter(Objects::nonNull).count());
    }

    private static WeakReference<ClassLoader> restart() throws Exception {
      ClassLoader outer = Thread.currentThread().getContextClassLoader();
      try (URLClassLoader loader = new URLClassLoader(new URL[0], outer)) {
        Thread.currentThread().setContextClassLoader(loader);
        serve("phaseloop.enabled=true");
        return new WeakReference<>(loader);
      } finally {
        Thread.currentThread().setContextClassLoader(outer);
      }
    }

    private static void serve(String setting) {
      try (App app = App.start(setting, "spring.reactor.netty.shutdown-quiet-period=0")) {
        app.threadOf(app.builtClient());
        if (setting.endsWith("true")) {
          TcpResources.get().onClient(true);
          String acceptor =
              CompletableFuture.supplyAsync(
                      () -> Thread.currentThread().getName(),
                      HttpResources.get().onServerSelect(true))
                  .join();
          System.out.println(acceptor + " accepts");
        }
      }
    }

    /** Only Linux lists them. */
    private static long pollers() throws IOException {
      long count = 0;
      for (File open :
          Objects.requireNonNullElse(new File("/proc/self/fd").listFiles(), new File[0])) {
        try {
          count += Files.readSymbolicLink(open.toPath()).toString().contains("eventpoll") ? 1 : 0;
        } catch (NoSuchFileException closed) {
          // The listing's own.
        }
      }
      return count;
    }
  }
}
