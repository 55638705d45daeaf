package io.phaseloop.reactor.spring;

import com.mongodb.MongoClientSettings;
import io.lettuce.core.resource.ClientResources;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.reactor.LoopR2dbc;
import io.phaseloop.reactor.internal.Fields;
import io.phaseloop.reactor.internal.LazyGroup;
import io.phaseloop.reactor.internal.LettuceLoops;
import io.phaseloop.reactor.internal.MongoLoops;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Wrapped;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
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
 * comes last, so that its customizer sees what the others have set. Like {@link
 * PhaseloopAutoConfiguration}, its beans read the off switch again.
 *
 * <p>The beans that expose loops are injected only by name, so that they do not compete with the
 * application's own {@code LoopGroup}.
 */
@AutoConfiguration(after = PhaseloopAutoConfiguration.class)
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@Conditional(PhaseloopAutoConfiguration.Enabled.class)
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
        } catch (Fields.UnreachableException e) {
          LOG.warn("Lettuce stays on its own threads: " + e.getMessage());
        }
      };
    }

    @Bean
    static RedisReplacer phaseloopRedisReplacer(
        SwapIn swapIn, ConfigurableListableBeanFactory beans) {
      return new RedisReplacer(swapIn, beans);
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
    private final SwapIn swapIn;
    private final ConfigurableListableBeanFactory beans;

    RedisReplacer(SwapIn swapIn, ConfigurableListableBeanFactory beans) {
      this.swapIn = swapIn;
      this.beans = beans;
    }

    @Override
    @Nullable DisposableBean replacement(Object bean, String name) {
      if (!(bean instanceof LettuceConnectionFactory factory) || !swapIn.isEnabled()) {
        return null;
      }
      boolean perLoop = Settings.REDIS_CONNECTION_PER_LOOP.get();
      LoopGroup shared = swapIn.sharedLoops();
      String obstacle =
          shared == null ? "the loops are not shared" : obstacle(factory, name, shared);
      if (shared != null && obstacle == null) {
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
          beans.containsBeanDefinition(name)
              ? beans.getBeanDefinition(name).getFactoryBeanName()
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
    static MongoReplacer phaseloopMongoReplacer(
        SwapIn swapIn, ObjectProvider<MongoClientSettings> settings) {
      return new MongoReplacer(swapIn, settings);
    }

    /** Null if Boot has no customizer to replace, and so nothing would end the loops. */
    @Bean(defaultCandidate = false, destroyMethod = "")
    @Lazy
    @ConditionalOnMissingBean(name = "mongoLoops")
    @Nullable LoopGroup mongoLoops(ObjectProvider<MongoClientSettingsBuilderCustomizer> all) {
      return all.stream()
          .filter(MongoCustomizer.class::isInstance)
          .map(ours -> ((MongoCustomizer) ours).loops.get())
          .findFirst()
          .orElse(null);
    }
  }

  /** Replaces the customizer with which Boot gives the driver a group of Netty's. */
  static final class MongoReplacer extends BeanReplacer {
    private final SwapIn swapIn;
    private final ObjectProvider<MongoClientSettings> settings;

    MongoReplacer(SwapIn swapIn, ObjectProvider<MongoClientSettings> settings) {
      this.swapIn = swapIn;
      this.settings = settings;
    }

    @Override
    @Nullable DisposableBean replacement(Object bean, String name) {
      return swapIn.isEnabled()
              && bean.getClass().getName().startsWith("org.springframework.boot.mongodb.")
              && bean.getClass()
                  .getName()
                  .endsWith("NettyDriverMongoClientSettingsBuilderCustomizer")
          ? new MongoCustomizer(settings)
          : null;
    }
  }

  /** It runs first, as Boot's does, so the application's customizers have the last word. */
  static final class MongoCustomizer
      implements MongoClientSettingsBuilderCustomizer, DisposableBean, Ordered {
    final LazyGroup loops = MongoLoops.newGroup();
    private final ObjectProvider<MongoClientSettings> settings;

    MongoCustomizer(ObjectProvider<MongoClientSettings> settings) {
      this.settings = settings;
    }

    @Override
    public void customize(MongoClientSettings.Builder builder) {
      MongoClientSettings given = settings.getIfAvailable();
      if (given == null || given.getTransportSettings() == null) {
        builder.transportSettings(MongoLoops.transport(loops.get()));
      }
    }

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void destroy() {
      loops.shutDownAndWait();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(PhaseloopAutoConfiguration.Enabled.class)
  @ConditionalOnClass(name = "io.r2dbc.pool.ConnectionPool")
  static final class R2dbc {
    @Bean
    static BeanPostProcessor phaseloopR2dbcPostProcessor(SwapIn swapIn) {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          if (bean instanceof ConnectionFactory && swapIn.sharedLoops() != null) {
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
        } catch (Fields.UnreachableException e) {
          LOG.warn("An R2DBC pool hands out connections as on stock: " + e.getMessage());
        }
      } else if (factory instanceof Wrapped<?> wrapper
          && wrapper.unwrap() instanceof ConnectionFactory inner) {
        preferOwnLoop(inner);
      }
    }
  }
}
