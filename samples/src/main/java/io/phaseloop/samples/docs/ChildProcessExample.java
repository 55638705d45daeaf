package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import io.phaseloop.stream.TextStreams;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;

/** Collects one child's output, and streams through another. */
public final class ChildProcessExample {
  private ChildProcessExample() {}

  public static void main(String[] args) {
    Command sort = Command.of("sort").timeout(Duration.ofSeconds(30));
    Loop.run(
        loop ->
            sort.run(UTF_8.encode("pear\napple\n"))
                .thenAccept(result -> System.out.print(result.stdoutText())));

    Loop.run(
        loop -> {
          ChildProcess child = sort.stderr(Redirect.DISCARD).spawn();
          child.stdin().end(UTF_8.encode("two\none\n"));
          child.stdout().pipeThrough(TextStreams.lines()).onData(System.out::println);
          child.onClose(System.out::println);
        });
  }
}
