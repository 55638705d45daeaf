package io.phaseloop.tck.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.DatagramConnectedWriteExceptionTest;
import io.netty.testsuite.transport.socket.DatagramUnicastIPv6Test;
import io.netty.testsuite.transport.socket.DatagramUnicastInetTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelEOFTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputBySelfTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.util.NetUtil;
import io.phaseloop.Transport;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Netty's event-loop and socket tests on one of our transports. They talk only to sockets that they
 * have opened on loopback; before adding a class, or moving to a newer Netty, read it for
 * addresses. Left out:
 *
 * <ul>
 *   <li>{@code SocketConnectionAttemptTest} dials an address outside loopback.
 *   <li>{@code DatagramMulticastTest} and {@code DatagramMulticastIPv6Test} send to multicast
 *       groups.
 *   <li>{@code DatagramConnectNotExistsTest} and {@code WriteBeforeRegisteredTest} aim at fixed
 *       ports that they have not opened.
 *   <li>{@code DatagramUnicastIPv6MappedTest} listens on every interface.
 *   <li>{@code SocketSslLargeCertificateTest} makes a stock group of its own.
 *   <li>{@code TrafficShapingHandlerTest} asserts rates by the wall clock, which a busy machine
 *       misses.
 *   <li>{@code SocketSslClientRenegotiateTest} needs OpenSSL, which is not among our dependencies.
 *   <li>{@code ServerSocketSuspendTest} is disabled by Netty.
 *   <li>{@code AbstractIoHandlerEventCountTest} tests Netty's handlers under a stock loop.
 *   <li>The SCTP and UDT tests need transports that we do not offer.
 * </ul>
 */
@ExtendWith(OnLoops.class)
abstract class NettySuite {
  private static final String RESOLVES = "Looks up a host name";
  private static final String WILDCARD = "Listens on every interface";
  private static final String BLOCKS =
      "Blocks the loop before io_uring has submitted what it waits for, on a stock loop too";

  final Transport transport;

  NettySuite(Transport transport) {
    this.transport = transport;
  }

  @Nested
  class EventLoop extends EventLoopSuite {
    EventLoop() {
      super(Stack.of(transport));
    }
  }

  @Nested
  class CompositeBufferGatheringWrite extends CompositeBufferGatheringWriteTest {}

  @Nested
  class DatagramConnectedWriteException extends DatagramConnectedWriteExceptionTest {
    @Test
    @Override
    public void testWriteThrowsPortUnreachableException(TestInfo info) throws Throwable {
      assumeTrue(transport != Transport.EPOLL, "No write fails, on a stock loop either");
      super.testWriteThrowsPortUnreachableException(info);
    }
  }

  @Nested
  class AutoRead extends SocketAutoReadTest {}

  @Nested
  class BufRelease extends SocketBufReleaseTest {}

  @Nested
  class CancelWrite extends SocketCancelWriteTest {}

  @Nested
  class ChannelEOF extends SocketChannelEOFTest {
    @Test
    @Override
    public void readAllPendingOnEOFBeforeConnectComplete(TestInfo info) throws Throwable {
      assumeTrue(transport != Transport.IO_URING, BLOCKS);
      super.readAllPendingOnEOFBeforeConnectComplete(info);
    }
  }

  @Nested
  class CloseForcibly extends SocketCloseForciblyTest {}

  @Nested
  class ConditionalWritability extends SocketConditionalWritabilityTest {}

  @Nested
  class Connect extends SocketConnectTest {
    @BeforeEach
    void skipFastOpenUnderTheAgent(TestInfo info) {
      assumeFalse(
          transport == Transport.KQUEUE
              && OS.LINUX.isCurrentOs()
              && info.getDisplayName().contains("FastOpen"),
          "The kqueue agent has no TCP Fast Open");
    }
  }

  @Nested
  class DataReadInitialState extends SocketDataReadInitialStateTest {}

  @Nested
  class Echo extends SocketEchoTest {}

  @Nested
  class ExceptionHandling extends SocketExceptionHandlingTest {}

  @Nested
  class FileRegion extends SocketFileRegionTest {}

  @Nested
  class FixedLengthEcho extends SocketFixedLengthEchoTest {}

  @Nested
  class GatheringWrite extends SocketGatheringWriteTest {}

  @Nested
  class HalfClosed extends SocketHalfClosedTest {
    @Test
    @Override
    public void testAutoCloseFalseDoesShutdownOutput(TestInfo info) throws Throwable {
      assumeTrue(transport != Transport.IO_URING, BLOCKS);
      super.testAutoCloseFalseDoesShutdownOutput(info);
    }
  }

  @Nested
  class MultipleConnect extends SocketMultipleConnectTest {}

  @Nested
  class ObjectEcho extends SocketObjectEchoTest {}

  @Nested
  class ReadPending extends SocketReadPendingTest {}

  @Nested
  class Rst extends SocketRstTest {}

  @Nested
  class ShutdownOutputByPeer extends SocketShutdownOutputByPeerTest {}

  @Nested
  class ShutdownOutputBySelf extends SocketShutdownOutputBySelfTest {}

  @Nested
  class SpdyEcho extends SocketSpdyEchoTest {}

  @Nested
  class SslEcho extends SocketSslEchoTest {}

  @Nested
  class SslGreeting extends SocketSslGreetingTest {}

  @Nested
  class SslSessionReuse extends SocketSslSessionReuseTest {
    /** Netty's other case needs OpenSSL, which is not among our dependencies. */
    @ParameterizedTest
    @MethodSource("jdkOnly")
    @Override
    public void testSslSessionTrustManagerResumption(
        SslContextBuilder server, SslContextBuilder client, TestInfo info) throws Throwable {
      super.testSslSessionTrustManagerResumption(server, client, info);
    }
  }

  @Nested
  class StartTls extends SocketStartTlsTest {}

  @Nested
  class StringEcho extends SocketStringEchoTest {}

  @Nested
  class ReuseFd extends AbstractSocketReuseFdTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      throw new AssertionError("OnLoops overrides this");
    }

    @Override
    protected SocketAddress newSocketAddress() {
      return new InetSocketAddress(NetUtil.LOCALHOST, 0);
    }
  }

  @Nested
  class Addresses extends SocketAddressesTest {
    @Override
    protected void assertAddress(SocketAddress address) {
      InetSocketAddress inet = (InetSocketAddress) address;
      assertThat(inet.getAddress()).isEqualTo(NetUtil.LOCALHOST);
      assertThat(inet.getPort()).isPositive();
    }
  }

  @Nested
  class NotYetConnected extends SocketChannelNotYetConnectedTest {
    @Test
    @Disabled("Listens on every interface, and dials the wildcard address")
    @Override
    public void readMustBePendingUntilChannelIsActive(TestInfo info) {}
  }

  @Nested
  class DatagramIpv4 extends DatagramUnicastInetTest {
    @Test
    @Disabled(RESOLVES)
    @Override
    public void testSendToUnresolvableAddress(TestInfo info) {}

    @Test
    @Disabled(WILDCARD)
    @Override
    public void testBindWithPortOnly(TestInfo info) {}
  }

  @Nested
  class DatagramIpv6 extends DatagramUnicastIPv6Test {
    @Test
    @Disabled(RESOLVES)
    @Override
    public void testSendToUnresolvableAddress(TestInfo info) {}

    @Test
    @Disabled(WILDCARD)
    @Override
    public void testBindWithPortOnly(TestInfo info) {}
  }
}
