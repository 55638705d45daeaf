package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.net.internal.ClientChannels;
import io.phaseloop.net.internal.tls.BoringServer;
import io.phaseloop.net.internal.tls.Credentials;
import io.phaseloop.net.internal.tls.HostNames;
import io.phaseloop.net.internal.tls.Identity;
import io.phaseloop.net.internal.tls.KeyStores;
import io.phaseloop.net.internal.tls.Pem;
import io.phaseloop.net.internal.tls.TlsContext;
import io.phaseloop.net.internal.tls.TlsErrors;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * The certificates and rules of a TLS server or client. Immutable: each method returns a changed
 * copy, and any loop may use it.
 *
 * <p>Files are read on the pool, by the first {@code listen} or {@code connect}, which fails with
 * the cause if they do not load. Keep the options and use them again: the files are then read once,
 * and sessions are resumed.
 */
public sealed class TlsOptions {
  private static final List<String> PROTOCOLS = List.of("TLSv1.3", "TLSv1.2");

  /** With no matcher, the JDK would resume a session that began under another name. */
  private static final List<SNIMatcher> ANY_NAME = List.of(SNIHostName.createSNIMatcher(".*"));

  private static final TlsOptions DEFAULTS = new ForClients(new Values());

  final Values values;

  private TlsOptions(Values values) {
    this.values = values;
  }

  /** No certificate of its own, and trust in the JDK's authorities: right for most clients. */
  public static TlsOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Adds a certificate with its chain, and its private key, from PEM files, which may be one file.
   * A server with several shows the one that is for the name that the client asks for (SNI), and
   * otherwise the first.
   */
  public TlsOptions cert(Path chain, Path key) {
    requireNonNull(chain, "chain must not be null");
    requireNonNull(key, "key must not be null");
    return identity(() -> Pem.read(chain), () -> Pem.read(key));
  }

  /** Like {@link #cert}, from the text of the files. */
  public TlsOptions certPem(String chain, String key) {
    requireNonNull(chain, "chain must not be null");
    requireNonNull(key, "key must not be null");
    return identity(() -> Pem.of(chain), () -> Pem.of(key));
  }

  /** Sets the passphrase of encrypted PEM keys. */
  public TlsOptions passphrase(String passphrase) {
    requireNonNull(passphrase, "passphrase must not be null");
    return with(values.credentials.withPassphrase(passphrase));
  }

  /** Like {@link #cert}, for every key of a PKCS#12 or JKS file: Node's {@code pfx}. */
  public TlsOptions keyStore(Path file, String password) {
    requireNonNull(file, "file must not be null");
    requireNonNull(password, "password must not be null");
    return with(values.credentials.withKeys(passphrase -> KeyStores.identities(file, password)));
  }

  /** Like {@link #cert}, for every key of a loaded store. The password is that of the keys. */
  public TlsOptions keyStore(KeyStore store, String password) {
    requireNonNull(store, "store must not be null");
    requireNonNull(password, "password must not be null");
    return with(values.credentials.withKeys(passphrase -> KeyStores.identities(store, password)));
  }

  /** Trusts the certificates of a PEM file, in place of the JDK's. Calls add up. */
  public TlsOptions ca(Path file) {
    requireNonNull(file, "file must not be null");
    return with(values.credentials.withAuthorities(() -> Pem.read(file).authorities()));
  }

  /** Like {@link #ca}, from the text of the file. */
  public TlsOptions caPem(String text) {
    requireNonNull(text, "text must not be null");
    return with(values.credentials.withAuthorities(() -> Pem.of(text).authorities()));
  }

  /** Like {@link #ca}, from a PKCS#12 or JKS file. */
  public TlsOptions trustStore(Path file, String password) {
    requireNonNull(file, "file must not be null");
    requireNonNull(password, "password must not be null");
    return with(values.credentials.withAuthorities(() -> KeyStores.authorities(file, password)));
  }

  /** Sets whether a server asks each client for a certificate. By default it does not. */
  public TlsOptions requestCert(boolean request) {
    // A session that began with no certificate must not be resumed where one is needed.
    return with(values.credentials.rejectingUnauthorized(values.credentials.rejectsUnauthorized))
        .with(copy -> copy.requestCert = request);
  }

  /**
   * Sets whether the handshake fails unless the peer's certificate passes, as it does by default.
   * If not, anyone can pose as the peer, and it is for you to ask {@link
   * TlsSession#isAuthorized()}.
   */
  public TlsOptions rejectUnauthorized(boolean reject) {
    return with(values.credentials.rejectingUnauthorized(reject));
  }

  /**
   * Sets the name or IP address that a client asks for and checks the certificate against. By
   * default it is the host that it connects to, and {@code localhost} over a Unix socket.
   */
  public TlsOptions servername(String name) {
    if (requireNonNull(name, "name must not be null").isBlank()) {
      throw new IllegalArgumentException("servername must not be empty");
    }
    return with(copy -> copy.servername = name);
  }

  /**
   * Sets the application protocols to offer, best first. The server's order decides. If both sides
   * have some but share none, the handshake fails.
   */
  public TlsOptions alpnProtocols(String... protocols) {
    requireNonNull(protocols, "protocols must not be null");
    List<String> given = List.of(protocols);
    if (given.stream().anyMatch(each -> each.isEmpty() || each.length() > 255)) {
      throw new IllegalArgumentException("An ALPN protocol has 1 to 255 characters: " + given);
    }
    return with(copy -> copy.alpnProtocols = given);
  }

  /** Narrows the versions from the default, {@code TLSv1.3} and {@code TLSv1.2}. */
  public TlsOptions protocols(String... versions) {
    requireNonNull(versions, "versions must not be null");
    List<String> given = List.of(versions);
    if (given.isEmpty() || !PROTOCOLS.containsAll(given)) {
      throw new IllegalArgumentException("protocols must be among " + PROTOCOLS + ", not " + given);
    }
    return with(copy -> copy.protocols = given);
  }

  /** Sets the cipher suites by their standard names, best first. The default is the JDK's list. */
  public TlsOptions ciphers(String... suites) {
    requireNonNull(suites, "suites must not be null");
    List<String> given = List.of(suites);
    if (given.isEmpty()) {
      throw new IllegalArgumentException("ciphers needs at least one suite");
    }
    return with(copy -> copy.ciphers = given);
  }

  /**
   * Fails a connection with {@code ERR_TLS_HANDSHAKE_TIMEOUT} unless its handshake is done in this
   * time: 120 seconds by default. Zero turns that off.
   */
  public TlsOptions handshakeTimeout(Duration limit) {
    Ranges.checkNotNegative("handshakeTimeout", limit);
    return with(copy -> copy.handshakeTimeout = limit);
  }

  /** Fulfilled once a server is known to work with these options. */
  Promise<?> loadForServer() {
    if (!values.credentials.hasKeys()) {
      return Promise.reject(
          TlsErrors.of("ERR_MISSING_OPTION", "a server needs cert, certPem or keyStore", null));
    }
    Promise<?> checked = newEngine(null, 0);
    return suitBoringSsl()
        ? checked
            .thenCompose(engine -> values.credentials.context())
            .thenCompose(context -> WorkerPool.current().cpu().run(context::loadBoringSsl))
        : checked;
  }

  /** BoringSSL's side of a server that has loaded, or null if the JDK serves every connection. */
  @Nullable BoringServer boringServer() {
    TlsContext context = values.credentials.loadedContext();
    return context != null && suitBoringSsl() ? context.boring() : null;
  }

  /**
   * BoringSSL's suites for TLS 1.3 cannot be chosen. And it verifies fewer kinds of keys than the
   * JDK, while the kind of a peer's key shows only when it is too late to change the engine.
   */
  private boolean suitBoringSsl() {
    return values.ciphers.isEmpty() && !values.requestCert && values.protocols.contains("TLSv1.3");
  }

  /** An engine whose handshake has begun: a client's for this host, or with none, a server's. */
  Promise<SSLEngine> newEngine(@Nullable String host, int port) {
    return values
        .credentials
        .context()
        .thenCompose(
            context -> WorkerPool.current().cpu().submit(() -> begin(context, host, port)));
  }

  /** Makes a client's key shares, and the first time loads much of the JDK. */
  private SSLEngine begin(TlsContext loaded, @Nullable String host, int port)
      throws SSLException, GeneralSecurityException {
    SSLContext context = loaded.at(Instant.now());
    SSLEngine engine =
        host == null ? context.createSSLEngine() : context.createSSLEngine(host, port);
    engine.setUseClientMode(host != null);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setProtocols(values.protocols.toArray(String[]::new));
    parameters.setApplicationProtocols(values.alpnProtocols.toArray(String[]::new));
    if (!values.ciphers.isEmpty()) {
      parameters.setCipherSuites(values.ciphers.toArray(String[]::new));
    }
    if (host != null) {
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      indicate(host, parameters);
    } else {
      parameters.setSNIMatchers(ANY_NAME);
      if (values.requestCert && values.credentials.rejectsUnauthorized) {
        parameters.setNeedClientAuth(true);
      } else {
        parameters.setWantClientAuth(values.requestCert);
      }
    }
    engine.setSSLParameters(parameters);
    engine.beginHandshake();
    return engine;
  }

  /** By itself the JDK sends no name that lacks a dot. */
  private static void indicate(String host, SSLParameters parameters) {
    if (!HostNames.isAddress(host)) {
      try {
        parameters.setServerNames(List.of(new SNIHostName(host)));
      } catch (IllegalArgumentException notAHostName) {
        // One with an underscore, say. The server then shows its default certificate.
        parameters.setServerNames(List.of());
        // The JDK would refuse any certificate for it. PeerCheck still checks the name.
        parameters.setEndpointIdentificationAlgorithm("");
      }
    }
  }

  /** Without what is meant for one server only: this side's keys, and that server's name. */
  private TlsOptions withoutServerDetails() {
    return values.credentials.hasKeys() || values.servername != null
        ? with(values.credentials.withoutKeys()).with(copy -> copy.servername = null)
        : this;
  }

  private TlsOptions identity(ThrowingSupplier<Pem> chain, ThrowingSupplier<Pem> key) {
    return with(
        values.credentials.withKeys(
            passphrase -> List.of(Identity.of(chain.get(), key.get(), passphrase.orElse(null)))));
  }

  private TlsOptions with(Credentials credentials) {
    return with(copy -> copy.credentials = credentials);
  }

  private TlsOptions with(Consumer<Values> change) {
    return new ForClients(values.changed(change));
  }

  static final class Values extends OptionValues<Values> {
    Credentials credentials = Credentials.NONE;
    boolean requestCert;
    @Nullable String servername;
    List<String> alpnProtocols = List.of();
    List<String> protocols = PROTOCOLS;
    List<String> ciphers = List.of();
    Duration handshakeTimeout = Duration.ofMinutes(2);
  }

  /** The class of every instance. It keeps the internal interface out of the API. */
  private static final class ForClients extends TlsOptions implements ClientChannels.Tls {
    ForClients(Values values) {
      super(values);
    }

    @Override
    public Promise<Void> secure(Channel channel, String before, String host, int port) {
      return ClientTls.secure(channel, before, this, host, port);
    }

    @Override
    public TlsOptions forAnotherServer() {
      return super.withoutServerDetails();
    }
  }
}
