package io.phaseloop.reactor.spring;

import com.mongodb.MongoClientSettings;
import com.mongodb.reactivestreams.client.MongoClient;
import io.lettuce.core.resource.ClientResources;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.reactor.LoopR2dbc;
import io.phaseloop.reactor.internal.LazyGroup;
import io.phaseloop.reactor.internal.LettuceLoops;
import io.phaseloop.reactor.internal.MongoLoops;
import io.phaseloop.reactor.internal.PrivateMember;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Wrapped;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.boot.mongodb.autoconfigure.MongoClientSettingsBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Runs Boot's Redis and MongoDB clients on loops, and adapts R2DBC's pools to shared loops. It
 * comes last, so that its customizers see what the others have set. Like {@link
 * PhaseloopAutoConfiguration}, its beans read the off switch again.
 *
 * <p>The beans that expose loops are injected only by name, so that they do not compete with the
 * application's own {@code LoopGroup}.
 */
@AutoConfiguration(after = PhaseloopAutoConfiguration.class)
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@Conditional(PhaseloopAutoConfiguration.Enabled.class)
@ConditionalOnBean(name = PhaseloopAutoConfiguration.SWAP_IN)
public final class ClientsAutoConfiguration {
  private static final Log LOG = LogFactory.getLog("io.phaseloop");

  ClientsAutoConfiguration() {}

  @Bean(defaultCandidate = false, destroyMethod = "")
  @Lazy
  @ConditionalOnMissingBean(name = "httpLoops")
  @Nullable LoopGroup httpLoops(SwapIn swapIn) {
    return swapIn.keepHttpLoops();
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(PhaseloopAutoConfiguration.Enabled.class)
  @ConditionalOnClass(
      name = {
        "io.lettuce.core.RedisClient",
        "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory",
        "org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer"
      })
  static final class Redis {
    @Bean
    ClientResourcesBuilderCustomizer phaseloopLettuceCustomizer(SwapIn swapIn) {
      return builder -> {
        try {
          if (swapIn.isEnabled()) {
            LettuceLoops.applyTo(builder, null);
          }
        } catch (PrivateMember.UnreachableException e) {
          LOG.warn(e.getMessage());
        }
      };
    }

    @Bean
    static RedisReplacer phaseloopRedisReplacer() {
      return new RedisReplacer();
    }

    @Bean(defaultCandidate = false, destroyMethod = "")
    @Lazy
    @ConditionalOnMissingBean(name = "redisLoops")
    @Nullable LoopGroup redisLoops(ObjectProvider<ClientResources> resources) {
      ClientResources only = resources.getIfUnique();
      return only != null && only.eventLoopGroupProvider() instanceof LettuceLoops loops
          ? loops.keep()
          : null;
    }
  }

  /** With shared loops, replaces Boot's connection factory. */
  static final class RedisReplacer extends BeanReplacer {
    @Override
    @Nullable DisposableBean replacement(Object bean, String name) {
      if (!(bean instanceof LettuceConnectionFactory factory) || !swapIn().isEnabled()) {
        return null;
      }
      boolean perLoop = Settings.REDIS_CONNECTION_PER_LOOP.get();
      LoopGroup shared = swapIn().sharedLoops();
      String obstacle =
          shared == null ? "the loops are not shared" : obstacle(factory, name, shared);
      if (shared != null && obstacle == null) {
        try {
          PrivateMember.Feature.SHARED_REDIS.check();
        } catch (PrivateMember.UnreachableException e) {
          LOG.warn(e.getMessage());
          return null;
        }
        return LoopRedisConnectionFactory.like(
            factory, shared.loops().subList(0, perLoop ? shared.size() : 1));
      }
      if (perLoop) {
        LOG.warn(
            "%s has no effect on the bean %s, because %s"
                .formatted(Settings.REDIS_CONNECTION_PER_LOOP.name(), name, obstacle));
      }
      return null;
    }

    private @Nullable String obstacle(
        LettuceConnectionFactory factory, String name, LoopGroup shared) {
      ClientResources resources = factory.getClientResources();
      if (!isBoots(name)) {
        return "the application defines it";
      } else if (resources == null
          || !(resources.eventLoopGroupProvider() instanceof LettuceLoops)) {
        return "the application has chosen Lettuce's threads";
      } else if (factory.isClusterAware()) {
        return "it connects to a cluster";
      } else if (!LettuceLoops.canRunOn(shared)) {
        return "Lettuce uses " + LettuceLoops.transport() + ", and the loops do not";
      }
      return null;
    }

    private boolean isBoots(String name) {
      String maker =
          beans().containsBeanDefinition(name)
              ? beans().getBeanDefinition(name).getFactoryBeanName()
              : null;
      return maker != null && maker.startsWith("org.springframework.boot.");
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(PhaseloopAutoConfiguration.Enabled.class)
  @ConditionalOnClass(
      name = {
        "com.mongodb.reactivestreams.client.MongoClient",
        "org.springframework.boot.mongodb.autoconfigure.MongoClientSettingsBuilderCustomizer"
      })
  static final class Mongo {
    @Bean
    static MongoReplacer phaseloopMongoReplacer() {
      return new MongoReplacer();
    }

    @Bean
    MongoCustomizer phaseloopMongoCustomizer(MongoReplacer replacer) {
      return new MongoCustomizer(replacer);
    }

    @Bean(defaultCandidate = false, destroyMethod = "")
    @Lazy
    @ConditionalOnMissingBean(name = "mongoLoops")
    @Nullable LoopGroup mongoLoops(
        SwapIn swapIn, MongoCustomizer customizer, ConfigurableListableBeanFactory beans) {
      boolean hasClient = beans.getBeanNamesForType(MongoClient.class, true, false).length > 0;
      return swapIn.isEnabled() && hasClient ? customizer.first.get() : null;
    }
  }

  /** Disarms the customizer with which Boot gives the driver a group of Netty's. */
  static final class MongoReplacer extends BeanReplacer {
    volatile boolean replaced;

    @Override
    @Nullable DisposableBean replacement(Object bean, String name) {
      String type = bean.getClass().getName();
      if (!swapIn().isEnabled()
          || !type.startsWith("org.springframework.boot.mongodb.")
          || !type.endsWith("NettyDriverMongoClientSettingsBuilderCustomizer")) {
        return null;
      }
      replaced = true;
      return new Disarmed();
    }

    private static final class Disarmed
        implements MongoClientSettingsBuilderCustomizer, DisposableBean {
      @Override
      public void customize(MongoClientSettings.Builder builder) {}

      @Override
      public void destroy() {}
    }
  }

  /**
   * Gives loops to a client that Boot would have given a group, unless it has another by now. Each
   * client gets its own, as on stock: a reactive one's callback may wait for a blocking one.
   */
  static final class MongoCustomizer
      implements MongoClientSettingsBuilderCustomizer, DisposableBean {
    /** Boot's threads are no daemons, and may be all that keeps an application running. */
    final LazyGroup first = MongoLoops.newGroup(false);

    private final List<LazyGroup> given = new CopyOnWriteArrayList<>();
    private final MongoReplacer replacer;

    MongoCustomizer(MongoReplacer replacer) {
      this.replacer = replacer;
    }

    @Override
    public void customize(MongoClientSettings.Builder builder) {
      if (replacer.replaced && builder.build().getTransportSettings() == null) {
        builder.transportSettings(MongoLoops.transport(nextGroup().get()));
      }
    }

    @Override
    public void destroy() {
      first.shutDownAndWait();
      given.forEach(LazyGroup::shutDownAndWait);
    }

    private synchronized LazyGroup nextGroup() {
      LazyGroup loops = given.isEmpty() ? first : MongoLoops.newGroup(false);
      given.add(loops);
      return loops;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(PhaseloopAutoConfiguration.Enabled.class)
  @ConditionalOnClass(name = "io.r2dbc.pool.ConnectionPool")
  static final class R2dbc {
    @Bean
    static BeanPostProcessor phaseloopR2dbcPostProcessor() {
      return new SwapInPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          if (bean instanceof ConnectionFactory && swapIn().sharedLoops() != null) {
            preferOwnLoop(bean);
          }
          return bean;
        }
      };
    }

    /** A pool that the URL asks for comes wrapped. */
    private static void preferOwnLoop(Object factory) {
      if (factory instanceof ConnectionPool pool) {
        try {
          LoopR2dbc.preferOwnLoop(pool);
        } catch (PrivateMember.UnreachableException e) {
          LOG.warn(e.getMessage());
        }
      } else if (factory instanceof Wrapped<?> wrapper
          && wrapper.unwrap() instanceof ConnectionFactory inner) {
        preferOwnLoop(inner);
      }
    }
  }
}
