package io.phaseloop.reactor.spring;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * A connection that opens at its first command, without blocking. Spring wants a connection in hand
 * at once, so until then it gets a proxy whose commands wait in order. If the attempt fails they
 * fail with it, and the next command tries again. Thread-safe.
 */
final class LazyRedisConnection {
  private final Supplier<RedisClient> newClient;
  private final Function<RedisClient, LettuceConnectionProvider> newProvider;
  private final StatefulConnection<ByteBuffer, ByteBuffer> placeholder = placeholder();

  /** Set only once no command waits, so that none is overtaken. Written under the lock. */
  private volatile @Nullable StatefulRedisConnection<ByteBuffer, ByteBuffer> open;

  // These are guarded by this.
  private final Queue<MonoSink<StatefulRedisConnection<?, ?>>> waiting = new ArrayDeque<>();
  private @Nullable RedisClient client;
  private boolean connecting;
  private boolean closed;

  LazyRedisConnection(
      Supplier<RedisClient> newClient,
      Function<RedisClient, LettuceConnectionProvider> newProvider) {
    this.newClient = newClient;
    this.newProvider = newProvider;
  }

  StatefulConnection<ByteBuffer, ByteBuffer> get() {
    StatefulRedisConnection<ByteBuffer, ByteBuffer> connection = open;
    return connection == null ? placeholder : connection;
  }

  CompletableFuture<Void> close() {
    RedisClient last;
    synchronized (this) {
      closed = true;
      last = client;
    }
    failWaiting(closedError());
    return last == null ? CompletableFuture.completedFuture(null) : last.shutdownAsync();
  }

  private void await(MonoSink<StatefulRedisConnection<?, ?>> command) {
    StatefulRedisConnection<?, ?> connection;
    synchronized (this) {
      connection = open;
      if (connection == null) {
        waiting.add(command);
        if (connecting) {
          return;
        }
        connecting = true;
      }
    }
    if (connection == null) {
      connect();
    } else {
      command.success(connection);
    }
  }

  @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // The outcome goes to the commands.
  private void connect() {
    try {
      newProvider
          .apply(client())
          .getConnectionAsync(StatefulRedisConnection.class)
          .whenComplete(
              (connection, error) -> {
                if (error == null) {
                  sendWaiting(connection);
                } else {
                  failWaiting(error instanceof CompletionException ? error.getCause() : error);
                }
              });
    } catch (RuntimeException e) {
      failWaiting(e);
    }
  }

  private synchronized RedisClient client() {
    if (closed) {
      throw closedError();
    }
    if (client == null) {
      client = newClient.get();
    }
    return client;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nobody is left to tell.
  private void sendWaiting(StatefulRedisConnection<ByteBuffer, ByteBuffer> connection) {
    while (true) {
      MonoSink<StatefulRedisConnection<?, ?>> command;
      synchronized (this) {
        if (closed) {
          break;
        }
        command = waiting.poll();
        if (command == null) {
          open = connection;
          return;
        }
      }
      command.success(connection);
    }
    connection.closeAsync();
    failWaiting(closedError());
  }

  private void failWaiting(@Nullable Throwable error) {
    List<MonoSink<StatefulRedisConnection<?, ?>>> commands;
    synchronized (this) {
      commands = List.copyOf(waiting);
      waiting.clear();
      connecting = false;
    }
    commands.forEach(command -> command.error(error == null ? closedError() : error));
  }

  @SuppressWarnings("unchecked") // A proxy has no type arguments.
  private StatefulConnection<ByteBuffer, ByteBuffer> placeholder() {
    Object commands = proxy(RedisReactiveCommands.class, this::defer);
    return (StatefulConnection<ByteBuffer, ByteBuffer>)
        proxy(
            StatefulRedisConnection.class,
            (self, method, arguments) ->
                method.getName().matches("reactive|commands")
                    ? commands
                    : other(method, arguments));
  }

  @SuppressWarnings("deprecation") // Spring asks for reactive(), and Lettuce 6 has nothing else.
  private @Nullable Object defer(Object self, Method method, @Nullable Object[] arguments) {
    if (!Publisher.class.isAssignableFrom(method.getReturnType())) {
      return other(method, arguments);
    }
    Flux<Object> replies =
        Mono.<StatefulRedisConnection<?, ?>>create(this::await)
            .flatMapMany(
                connection ->
                    (Publisher<?>)
                        ReflectionUtils.invokeMethod(method, connection.reactive(), arguments));
    return method.getReturnType() == Mono.class ? replies.singleOrEmpty() : replies;
  }

  private @Nullable Object other(Method method, @Nullable Object[] arguments) {
    if (method.getDeclaringClass() == Object.class) {
      return ReflectionUtils.invokeMethod(method, this, arguments);
    }
    throw new IllegalStateException(method.getName() + " needs the Redis connection to be open");
  }

  private static Object proxy(Class<?> type, InvocationHandler handler) {
    return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }

  private static RedisException closedError() {
    return new RedisException("Connection is closed");
  }
}
