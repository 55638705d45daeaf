package io.phaseloop.reactor.spring;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.resource.ClientResources;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.reactor.internal.ByLoop;
import io.phaseloop.reactor.internal.LettuceLoops;
import io.phaseloop.reactor.internal.PrivateMember;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;

/**
 * Puts the connection that reactive commands share on a shared loop, or one on each. Nothing waits
 * for these to open. Every other connection stays on Lettuce's own loops: those of the blocking
 * API, which a shared loop may therefore wait for, and those of transactions, blocking commands and
 * pub/sub. Thread-safe.
 */
final class LoopRedisConnectionFactory extends LettuceConnectionFactory {
  private final List<Loop> loops;
  private final List<ClientResources> pinned;

  /** Spring's codec for reactive commands, which it shows us at the start. */
  private volatile @Nullable RedisCodec<?, ?> codec;

  private volatile ByLoop<LazyRedisConnection> connections;

  private LoopRedisConnectionFactory(
      RedisStandaloneConfiguration server, LettuceClientConfiguration client, List<Loop> loops) {
    super(server, client);
    this.loops = loops;
    pinned = pin(client, loops);
    connections = unopened();
  }

  private LoopRedisConnectionFactory(
      RedisConfiguration servers, LettuceClientConfiguration client, List<Loop> loops) {
    super(servers, client);
    this.loops = loops;
    pinned = pin(client, loops);
    connections = unopened();
  }

  /** Takes the settings of a factory that Boot has just made, and that is not a cluster's. */
  static LoopRedisConnectionFactory like(LettuceConnectionFactory boots, List<Loop> loops) {
    RedisConfiguration servers = PrivateMember.REDIS_SERVERS.get(boots);
    return servers instanceof RedisStandaloneConfiguration server
        ? new LoopRedisConnectionFactory(server, boots.getClientConfiguration(), loops)
        : new LoopRedisConnectionFactory(servers, boots.getClientConfiguration(), loops);
  }

  @Override
  protected LettuceConnectionProvider doCreateConnectionProvider(
      AbstractRedisClient client, RedisCodec<?, ?> codec) {
    if (!(codec instanceof ByteArrayCodec)) {
      this.codec = codec;
    }
    return super.doCreateConnectionProvider(client, codec);
  }

  /** Validation blocks for a reply before each use, which a connection's own loop must not. */
  @Override
  protected @Nullable StatefulConnection<ByteBuffer, ByteBuffer> getSharedReactiveConnection() {
    return getShareNativeConnection() && !getValidateConnection()
        ? connections.get().get()
        : super.getSharedReactiveConnection();
  }

  /** Stopping does this too. */
  @Override
  public void resetConnection() {
    super.resetConnection();
    ByLoop<LazyRedisConnection> former;
    synchronized (this) {
      former = connections;
      connections = unopened();
    }
    CompletableFuture<Void> closed =
        CompletableFuture.allOf(
            former.all().stream()
                .map(LazyRedisConnection::close)
                .toArray(CompletableFuture<?>[]::new));
    if (Engine.current() == null) {
      closed
          .exceptionally(loopsClosedFirst -> null)
          .completeOnTimeout(null, getShutdownTimeout(), TimeUnit.MILLISECONDS)
          .join();
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // They own nothing, and so are done at once.
  public void destroy() {
    super.destroy();
    pinned.forEach(ClientResources::shutdown);
  }

  private ByLoop<LazyRedisConnection> unopened() {
    return new ByLoop<>(
        loops,
        pinned.stream()
            .map(
                resources ->
                    new LazyRedisConnection(
                        () -> clientOn(resources),
                        client -> super.doCreateConnectionProvider(client, requireNonNull(codec))))
            .toList());
  }

  /** A client has one group of loops, so each loop needs a copy of the factory's client. */
  private RedisClient clientOn(ClientResources resources) {
    AbstractRedisClient model = getRequiredNativeClient();
    RedisClient client =
        RedisClient.create(resources, PrivateMember.REDIS_URI.<RedisURI>get(model));
    client.setOptions(model.getOptions());
    Collection<CommandListener> ofCommands = PrivateMember.COMMAND_LISTENERS.get(model);
    ofCommands.forEach(client::addListener);
    Collection<RedisConnectionStateListener> ofConnections =
        PrivateMember.CONNECTION_LISTENERS.get(PrivateMember.CONNECTION_EVENTS.get(model));
    ofConnections.forEach(client::addListener);
    return client;
  }

  private static List<ClientResources> pin(LettuceClientConfiguration client, List<Loop> loops) {
    ClientResources resources = client.getClientResources().orElseThrow();
    return loops.stream().map(loop -> LettuceLoops.pinned(resources, loop)).toList();
  }
}
