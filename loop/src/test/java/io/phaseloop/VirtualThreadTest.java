package io.phaseloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.EachTransport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class VirtualThreadTest {
  private static final Executor VIRTUAL =
      task -> {
        try {
          Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } catch (ReflectiveOperationException e) {
          throw new IllegalStateException(e);
        }
      };

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void loopsOnVirtualThreadsLetOtherVirtualThreadsRun() throws Exception {
    ChildJvm child =
        ChildJvm.run(
            OneCarrier.class,
            "-Djdk.virtualThreadScheduler.parallelism=1",
            "-Dphaseloop.transport=auto");

    assertThat(child).isEqualTo(new ChildJvm(0, "another ran" + System.lineSeparator()));
  }

  static final class OneCarrier {
    public static void main(String[] arguments) throws Exception {
      List<CompletableFuture<Loop>> listening = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        CompletableFuture<Loop> up = new CompletableFuture<>();
        listening.add(up);
        VIRTUAL.execute(
            () ->
                Loop.run(
                    loop -> {
                      Server server = Net.createServer();
                      server.listen(0, "127.0.0.1").thenRun(() -> up.complete(loop));
                    }));
      }
      for (CompletableFuture<Loop> up : listening) {
        up.get(20, TimeUnit.SECONDS);
      }
      CompletableFuture.runAsync(() -> System.out.println("another ran"), VIRTUAL).join();
    }
  }

  @EachTransport
  @EnabledForJreRange(min = JRE.JAVA_21)
  void onlyNioMayBeChosenOnAVirtualThread(Transport transport) {
    CompletableFuture<Void> ran =
        CompletableFuture.runAsync(
            () -> Loop.builder().transport(transport).run(loop -> {}), VIRTUAL);

    if (transport == Transport.NIO) {
      ran.join();
    } else {
      assertThatThrownBy(ran::join)
          .cause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("virtual thread cannot use " + transport);
    }
  }
}
