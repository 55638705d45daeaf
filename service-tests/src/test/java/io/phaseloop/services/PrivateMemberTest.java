package io.phaseloop.services;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.internal.PrivateMember.Feature;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.publisher.Mono;
import reactor.netty.tcp.TcpResources;

/** What the Reactor adapter needs of other libraries' insides, and what it does without them. */
@Tag("oldest-boot")
class PrivateMemberTest {
  @ParameterizedTest
  @EnumSource
  void librariesHaveEveryMember(Feature feature) {
    assertThatCode(feature::check).doesNotThrowAnyException();
  }

  @Test
  void installFailsByNameAndChangesNothing() throws Exception {
    runWithRenamed(
        Map.of("reactor.core.scheduler.", "DECORATORS", "reactor.netty.http.", "ON_HTTP_NEW"),
        Installs.class);
  }

  public static final class Installs implements Runnable {
    @Override
    public void run() {
      assertThatIllegalStateException()
          .isThrownBy(LoopSchedulers::install)
          .withMessageContainingAll("Schedulers.DECORATORS", "lacks it", "LoopSchedulers.from");
      assertThat(Mono.delay(Duration.ZERO).map(tick -> App.thread()).block())
          .matches("parallel-\\d+");

      TcpResources stock = TcpResources.get();
      assertThatIllegalStateException()
          .isThrownBy(LoopNetty::install)
          .withMessageContainingAll("HttpResources.ON_HTTP_NEW", "lacks it", "runOn");
      assertThat((Object) TcpResources.get()).isSameAs(stock);
    }
  }

  @Test
  void sharedLoopsLeaveRedisAloneIfItsClientCannotBeCopied() throws Exception {
    runWithRenamed(Map.of("io.lettuce.core.", "commandListeners"), SharedRedis.class);
  }

  public static final class SharedRedis implements Runnable {
    @Override
    public void run() {
      // Nothing connects before the first command.
      try (App app = App.start(Mode.SHARED_LOOPS, List.of(), "spring.data.redis.port=1")) {
        assertThat(app.bean(LettuceConnectionFactory.class))
            .isExactlyInstanceOf(LettuceConnectionFactory.class);
      }
    }
  }

  /** Runs a scenario on a copy of the libraries in which, in each package, one name has changed. */
  private static void runWithRenamed(Map<String, String> names, Class<? extends Runnable> scenario)
      throws ReflectiveOperationException {
    Thread thread = Thread.currentThread();
    ClassLoader original = thread.getContextClassLoader();
    ClassLoader copy = new RenamingLoader(original, names);
    thread.setContextClassLoader(copy);
    try {
      ((Runnable) copy.loadClass(scenario.getName()).getConstructor().newInstance()).run();
    } finally {
      thread.setContextClassLoader(original);
    }
  }

  private static final class RenamingLoader extends ClassLoader {
    private final Map<String, String> names;

    RenamingLoader(ClassLoader parent, Map<String, String> names) {
      super(parent);
      this.names = names;
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      // Netty's native library is loaded once for the JVM.
      if (name.matches("(javax?|jdk|sun|com\\.sun|org\\.(w3c|xml|assertj)|io\\.netty)\\..*")) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : define(name);
    }

    private Class<?> define(String name) throws ClassNotFoundException {
      try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null) {
          throw new ClassNotFoundException(name);
        }
        String code = new String(in.readAllBytes(), ISO_8859_1);
        for (Map.Entry<String, String> each : names.entrySet()) {
          if (name.startsWith(each.getKey())) {
            code = code.replace(each.getValue(), "x" + each.getValue().substring(1));
          }
        }
        return defineClass(name, code.getBytes(ISO_8859_1), 0, code.length());
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }
}
