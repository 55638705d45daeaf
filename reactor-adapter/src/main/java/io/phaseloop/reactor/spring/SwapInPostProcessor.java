package io.phaseloop.reactor.spring;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * A post-processor that finds the {@link SwapIn} by name. Its bean method must take no argument:
 * Spring would look for one by type, and to learn their types would make the application's factory
 * beans, and what those need, before they can be injected or proxied.
 */
abstract class SwapInPostProcessor implements BeanPostProcessor, BeanFactoryAware {
  private @Nullable ConfigurableListableBeanFactory beans;
  private @Nullable SwapIn swapIn;

  @Override
  public final void setBeanFactory(BeanFactory factory) {
    beans = (ConfigurableListableBeanFactory) factory;
    swapIn = factory.getBean(PhaseloopAutoConfiguration.SWAP_IN, SwapIn.class);
  }

  final ConfigurableListableBeanFactory beans() {
    return requireNonNull(beans);
  }

  final SwapIn swapIn() {
    return requireNonNull(swapIn);
  }
}
