package io.phaseloop.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.Transport;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Codes are the same where the C library speaks another language. It needs that library's data. */
@EnabledOnOs(OS.LINUX)
class LocaleTest {
  @ParameterizedTest
  @CsvSource({"de_DE, UTF-8, de", "fr_FR, ISO-8859-1, fr", "C, UTF-8, ru"})
  void codesDoNotDependOnTheLocale(
      String name, String charset, String language, @TempDir Path directory) {
    assumeTrue(
        Files.exists(Path.of("/usr/share/locale", language, "LC_MESSAGES/libc.mo"))
            && Files.exists(Path.of("/usr/share/i18n/locales", name)),
        "The C library's locales are not installed");
    // Messages are never translated in a locale that is called C.
    String locale = (name.equals("C") ? "en_US" : name) + "." + charset;
    Command compile =
        Command.of("localedef", "-i", name, "-f", charset, directory.resolve(locale).toString());
    Command child =
        Command.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-Dphaseloop.stallLimit=10m",
                Failures.class.getName(),
                directory.toString())
            .env("CLASSPATH", System.getProperty("java.class.path"))
            .env("LOCPATH", directory.toString())
            .env("LC_ALL", locale)
            .env("LANGUAGE", name.equals("C") ? language : "")
            .timeout(Duration.ofSeconds(45));

    String output =
        Loop.runAndGet(loop -> compile.run().thenCompose(done -> child.run())).stdoutText();

    assertThat(output.lines()).contains("translated: true").endsWith("done");
    assertThat(output).doesNotContain("WRONG");
  }

  static final class Failures {
    private static Transport transport = Transport.NIO;

    private Failures() {}

    public static void main(String[] args) throws IOException {
      Path directory = Path.of(args[0]);
      Path file = Files.writeString(directory.resolve("is a directory"), "x");
      Path loop = Files.createSymbolicLink(directory.resolve("loop"), directory.resolve("loop"));
      Path absent = directory.resolve("absent");
      try {
        Files.readAllBytes(directory);
      } catch (IOException e) {
        System.out.println("translated: " + !e.getMessage().contains("Is a directory"));
      }
      expect("ENOENT", () -> Fs.readFile(absent));
      expect("EISDIR", () -> Fs.readFile(directory));
      expect("ENOTDIR", () -> Fs.readFile(file.resolve("below")));
      expect("ELOOP", () -> Fs.readFile(loop));
      expect("ENAMETOOLONG", () -> Fs.readFile(directory.resolve("x".repeat(300))));
      expect("ENOSPC", () -> Fs.writeFile(Path.of("/dev/full"), ByteBuffer.allocate(1)));
      expect("ENOENT", () -> Command.of(absent.toString()).run());
      expect("EACCES", () -> Command.of(file.toString()).run());
      expect("EPIPE", Failures::writeToAChildThatDoesNotRead);
      for (Transport each : List.of(Transport.NIO, Transport.EPOLL, Transport.IO_URING)) {
        if (each.isAvailable()) {
          transport = each;
          sockets(absent, file);
        }
      }
      if ("fr_FR.ISO-8859-1".equals(System.getenv("LC_ALL"))) {
        // What the JDK throws if no name server answers, which a test cannot bring about.
        Throwable silence =
            new UnknownHostException("host: \u00c9chec temporaire dans la r\u00e9solution du nom");
        expect("EAI_AGAIN", () -> Promise.reject(SystemException.from(silence, "getaddrinfo")));
      }
      System.out.println("done");
    }

    private static void sockets(Path absent, Path file) throws IOException {
      try (ServerSocket taken = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
        expect(
            "EADDRINUSE",
            () -> Net.createServer().listen((InetSocketAddress) taken.getLocalSocketAddress()));
        expect(
            "ECONNRESET",
            () -> {
              Socket client = Net.connect(taken.getLocalSocketAddress());
              client.resume();
              client.connected().thenRun(() -> reset(taken.accept()));
              return client.finished();
            });
      }
      expect("ENOENT", () -> connect(absent));
      expect("ECONNREFUSED", () -> connect(file));
      expect("ENOTDIR", () -> connect(file.resolve("below")));
      expect(
          "ENOENT",
          () -> Net.createServer().listen(UnixDomainSocketAddress.of(absent.resolve("below"))));
    }

    private static Promise<?> connect(Path path) {
      return Net.connect(UnixDomainSocketAddress.of(path)).connected();
    }

    private static void reset(java.net.Socket peer) throws IOException {
      peer.setSoLinger(true, 0);
      peer.close();
    }

    private static Promise<?> writeToAChildThatDoesNotRead() {
      ChildProcess child = Command.shell("exit 0").spawn();
      child.stdin().end(ByteBuffer.allocate(1 << 20));
      return child.stdin().finished();
    }

    private static void expect(String code, ThrowingSupplier<Promise<?>> operation) {
      try {
        Loop.builder().transport(transport).runAndGet(loop -> operation.get().then(value -> 1));
        System.out.println("WRONG: no " + code + " on " + transport);
      } catch (RuntimeException thrown) {
        if (!CodedError.hasCode(thrown, code)) {
          System.out.println("WRONG: " + thrown + " for " + code + " on " + transport);
        }
      }
    }
  }
}
