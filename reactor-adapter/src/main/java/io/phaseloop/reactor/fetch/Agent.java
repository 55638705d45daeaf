package io.phaseloop.reactor.fetch;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelOption;
import io.netty.util.NetUtil;
import io.phaseloop.Loop;
import io.phaseloop.Timer;
import io.phaseloop.http.Url;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.net.TlsOptions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * One loop's client and connections for one origin. It lasts while calls keep coming, so a program
 * that visits many origins keeps nothing for those it is done with. The loop's thread owns it.
 *
 * <p>Reactor Netty sees only plain HTTP. An {@link FetchExchange} adds our own TLS to a new
 * connection.
 */
final class Agent extends Handle {
  static final Duration CONNECT_LIMIT = Duration.ofSeconds(10);

  /** Node's, which is below the 5 seconds after which many servers close an idle connection. */
  private static final Duration IDLE_LIMIT = Duration.ofSeconds(4);

  private static final Pattern SERVERS_IDLE_LIMIT = Pattern.compile("timeout=([0-9]{1,9})");
  private static final int MOST_HEAD_BYTES = 16_384;
  private static final Map<Key, Agent> AGENTS = new ConcurrentHashMap<>();

  private record Key(Engine engine, String origin, TlsOptions tls, Object lookup) {}

  final HttpClient client;
  private final Key key;
  private final ConnectionProvider connections;
  private final Lookups lookups;
  private final Timer idle;
  private int calls;
  private long reuseMillis = IDLE_LIMIT.toMillis();
  private @Nullable String keepAlive;

  private Agent(Key key, Url url, FetchOptions options) {
    super(key.engine);
    this.key = key;
    Loop loop = Loop.current();
    String host = hostOf(url);
    // An IP address is parsed here, with no lookup. A name is left to our resolver.
    InetSocketAddress address =
        NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host)
            ? new InetSocketAddress(host, url.port())
            : InetSocketAddress.createUnresolved(host, url.port());
    lookups = new Lookups(options.values.lookup);
    // As in Node, no call waits for another's connection.
    connections =
        ConnectionProvider.builder("fetch")
            .maxConnections(Integer.MAX_VALUE)
            .pendingAcquireMaxCount(-1)
            .pendingAcquireTimeout(Duration.ZERO)
            .fifo()
            .evictionPredicate(
                (connection, state) ->
                    !connection.channel().isActive()
                        || !connection.isPersistent()
                        || state.idleTime() >= reuseMillis)
            .build();
    client =
        HttpClient.create(connections)
            .runOn(loop.asNetty())
            .remoteAddress(() -> address)
            .resolver(lookups)
            .disableRetry(true)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) CONNECT_LIMIT.toMillis())
            .httpResponseDecoder(
                limits ->
                    limits.maxInitialLineLength(MOST_HEAD_BYTES).maxHeaderSize(MOST_HEAD_BYTES))
            .doOnChannelInit((observer, channel, remote) -> ConnectionWatch.addTo(channel));
    idle = loop.setTimeout(this::closeIfIdle, IDLE_LIMIT).unref();
    setReferenced(false);
    open();
  }

  /** The agent for a new call, which must report its end with {@link #callEnded()}. */
  static Agent forCall(Engine engine, Url url, FetchOptions options) {
    Key key = new Key(engine, url.origin(), options.values.tls, options.values.lookup);
    Agent agent = AGENTS.get(key);
    if (agent == null) {
      agent = new Agent(key, url, options);
      AGENTS.put(key, agent);
    }
    agent.calls++;
    return agent;
  }

  /** The host as a socket takes it, so an IPv6 address without its brackets. */
  static String hostOf(Url url) {
    String name = url.hostname();
    return name.startsWith("[") ? name.substring(1, name.length() - 1) : name;
  }

  void callEnded() {
    if (--calls == 0 && isOpen()) {
      idle.refresh();
    }
  }

  /**
   * Stops reusing a connection a second before the server's {@code Keep-Alive} header says that it
   * will close it, so that no request meets the close.
   */
  void noteKeepAlive(@Nullable String header) {
    if (header != null && !header.equals(keepAlive)) {
      keepAlive = header;
      Matcher limit = SERVERS_IDLE_LIMIT.matcher(header);
      if (limit.find()) {
        long millis = Duration.ofSeconds(Long.parseLong(requireNonNull(limit.group(1)))).toMillis();
        reuseMillis = Math.min(IDLE_LIMIT.toMillis(), Math.max(millis - 1000, millis / 2));
      }
    }
  }

  @Override
  protected void abandon() {
    AGENTS.remove(key);
  }

  private void closeIfIdle() {
    if (calls == 0) {
      release();
      AGENTS.remove(key);
      connections.disposeLater().subscribe();
      lookups.close();
    }
  }
}
