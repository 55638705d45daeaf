package io.phaseloop.internal.io;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class EpollWatchTest {
  private final EpollIoOps quiet = EpollIoOps.EPOLLRDHUP;
  private final EpollIoOps reading = quiet.with(EpollIoOps.EPOLLIN);
  private final Kernel kernel = new Kernel();
  private final List<EpollIoOps> delivered = new ArrayList<>();
  private IoRegistration watch;

  @BeforeEach
  void startReading() throws Exception {
    Poller poller =
        new Poller(
            EpollDriver::new,
            ImmediateEventExecutor.INSTANCE,
            (handle, registration, event) -> delivered.add(((EpollIoEvent) event).ops()));
    watch = new EpollWatch(new Socket(), poller).registerWith(kernel);
    watch.submit(reading);
  }

  @Test
  void aPauseInWhichNothingArrivesCostsNoCall() {
    watch.submit(quiet);
    watch.submit(reading);
    kernel.report(EpollIoOps.EPOLLIN);

    assertThat(kernel.calls).containsExactly(reading);
    assertThat(delivered).containsExactly(EpollIoOps.EPOLLIN);
  }

  @Test
  void dataDuringAPauseIsWithheldAndStopsTheKernel() {
    watch.submit(quiet);
    kernel.report(EpollIoOps.EPOLLIN);
    assertThat(kernel.calls).containsExactly(reading, quiet);
    assertThat(delivered).isEmpty();

    watch.submit(reading);
    assertThat(kernel.calls).containsExactly(reading, quiet, reading);
  }

  @Test
  void otherEventsAndChangesPassDuringAPause() {
    EpollIoOps writing = quiet.with(EpollIoOps.EPOLLOUT);
    watch.submit(quiet);
    kernel.report(EpollIoOps.EPOLLERR);
    watch.submit(writing);

    assertThat(delivered).containsExactly(EpollIoOps.EPOLLERR);
    assertThat(kernel.calls).containsExactly(reading, writing);
  }

  @Test
  void edgeTriggeredHandlesAreNeverHeldBack() {
    watch.submit(reading.with(EpollIoOps.EPOLLET));
    watch.submit(quiet.with(EpollIoOps.EPOLLET));

    assertThat(kernel.calls).hasSize(3);
  }

  private static final class Socket implements EpollIoHandle {
    private final FileDescriptor fd = new FileDescriptor(0);

    @Override
    public FileDescriptor fd() {
      return fd;
    }

    @Override
    public void handle(IoRegistration registration, IoEvent event) {}

    @Override
    public void close() {}
  }

  private static final class Kernel implements IoHandler, IoRegistration {
    final List<IoOps> calls = new ArrayList<>();
    private IoHandle registered;

    void report(EpollIoOps ready) {
      registered.handle(this, (EpollIoEvent) () -> ready);
    }

    @Override
    public IoRegistration register(IoHandle handle) {
      registered = handle;
      return this;
    }

    @Override
    public long submit(IoOps ops) {
      calls.add(ops);
      return 0;
    }

    @Override
    public boolean isValid() {
      return true;
    }

    @Override
    public boolean cancel() {
      return true;
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Netty's signature.
    public <T> T attachment() {
      return null;
    }

    @Override
    public int run(IoHandlerContext context) {
      return 0;
    }

    @Override
    public void wakeup() {}

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
      return true;
    }
  }
}
