package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A server in a process of its own, so that its CPU time can be told from the load's. It listens on
 * loopback, prints its port, answers each line of its standard input with its memory, and ends when
 * that input does.
 */
public final class Server implements AutoCloseable {
  /** Bytes in use after a full collection: on the heap, and in buffers outside it. */
  public record Memory(long heap, long buffers) {}

  private static final int START_SECONDS = 120;

  private final Process process;
  private final int port;

  public Server(List<String> command) throws IOException {
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    // One whose main method has failed may be kept alive by its threads.
    CompletableFuture<Boolean> listens = new CompletableFuture<>();
    CompletableFuture.delayedExecutor(START_SECONDS, TimeUnit.SECONDS)
        .execute(
            () -> {
              if (!listens.isDone()) {
                process.destroyForcibly();
              }
            });
    String line = process.inputReader(UTF_8).readLine();
    listens.complete(true);
    if (line == null) {
      throw new IOException("The server ended before it listened: " + command);
    }
    port = Integer.parseInt(line.strip());
  }

  /** The command that runs a main class of this module. */
  public static List<String> java(List<String> flags, Class<?> main, String... arguments) {
    return java(flags, System.getProperty("java.class.path"), main.getName(), arguments);
  }

  static List<String> java(List<String> flags, String classPath, String main, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // Netty pools buffers per thread only in a heap above 512 MiB.
    command.addAll(List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"));
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(flags);
    command.addAll(List.of("-cp", classPath, main));
    command.addAll(List.of(arguments));
    return command;
  }

  /** The server's side: announces the port, and serves until the benchmark lets go. */
  public static void serveUntilReleased(int port) throws IOException {
    System.out.println(port);
    while (System.in.read() >= 0) {
      System.gc();
      long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
      long direct =
          ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
              .mapToLong(BufferPoolMXBean::getMemoryUsed)
              .sum();
      // Depending on the JDK, Netty's buffers are counted by the JDK, by Netty or by both.
      System.out.println(heap + " " + Math.max(direct, PlatformDependent.usedDirectMemory()));
    }
    System.exit(0);
  }

  public Memory memory() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
    String line = process.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new IOException("The server has ended");
    }
    String[] bytes = line.split(" ", 2);
    return new Memory(Long.parseLong(bytes[0]), Long.parseLong(bytes[1]));
  }

  public int port() {
    return port;
  }

  public String url(String path) {
    return "http://127.0.0.1:" + port + path;
  }

  /** The CPU time of all its threads so far, in steps of about 10 ms. */
  public double cpuSeconds() {
    return process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }

  long pid() {
    return process.pid();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
