package io.phaseloop.tck.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A group of loops for the server and one for the client, on each transport that loads here. After
 * each test, every callback that has called {@link Side#note} must have run on its own side's
 * loops.
 */
@ParameterizedClass
@MethodSource("transports")
abstract class ProtocolSuite {
  /** A literal, so that no resolver is asked. */
  static final String LOOPBACK = "127.0.0.1";

  static final Duration PATIENCE = Duration.ofSeconds(40);

  @Parameter Transport transport;
  Side server;
  Side client;

  static Stream<Transport> transports() {
    String only = System.getProperty("phaseloop.transport");
    return Stream.of(Transport.values())
        .filter(each -> only == null ? each.isAvailable() : each.name().equalsIgnoreCase(only));
  }

  static byte[] randomBytes(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  @BeforeEach
  void startLoops() {
    server = new Side("server", transport);
    client = new Side("client", transport);
  }

  @AfterEach
  void callbacksRanOnTheirOwnLoops() {
    client.loops.close();
    server.loops.close();
    client.verify();
    server.verify();
  }

  static final class Side {
    final LoopGroup loops;
    private final Set<String> threads = ConcurrentHashMap.newKeySet();
    private final List<Throwable> unhandled = new CopyOnWriteArrayList<>();

    private Side(String name, Transport transport) {
      loops =
          Loop.builder()
              .transport(transport)
              .daemon(true)
              .errorHandler(unhandled::add)
              .startGroup(name, 2);
    }

    /** Notes the thread on which a value has arrived. */
    void note(Object value) {
      threads.add(Thread.currentThread().getName());
    }

    private void verify() {
      assertThat(unhandled).isEmpty();
      assertThat(threads).isNotEmpty().isSubsetOf(loops.loops().stream().map(Loop::name).toList());
    }
  }

  static X509Bundle selfSigned() throws Exception {
    return new CertificateBuilder()
        .subject("cn=phaseloop test")
        .addSanIpAddress(LOOPBACK)
        .setIsCertificateAuthority(true)
        .buildSelfSigned();
  }
}
