package io.phaseloop.reactor.spring;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * Replaces a bean that Boot defines whether or not the application has its own. It runs before
 * other post-processors, so that they see the replacement. Thread-safe.
 */
abstract class BeanReplacer extends SwapInPostProcessor
    implements DestructionAwareBeanPostProcessor, PriorityOrdered {
  /** Spring would destroy only the bean that it made. */
  private final Map<String, DisposableBean> replacements = new ConcurrentHashMap<>();

  /** Null to keep the bean. */
  abstract @Nullable DisposableBean replacement(Object bean, String name);

  @Override
  public final Object postProcessBeforeInitialization(Object bean, String name) {
    DisposableBean replacement = replacement(bean, name);
    if (replacement == null) {
      return bean;
    }
    replacements.put(name, replacement);
    return replacement;
  }

  /** Every bean that we replace is disposable, so Spring need not tell us of the end of others. */
  @Override
  public final boolean requiresDestruction(Object bean) {
    return bean instanceof DisposableBean;
  }

  @Override
  public final void postProcessBeforeDestruction(Object bean, String name) {
    DisposableBean replacement = replacements.remove(name);
    try {
      if (replacement != null) {
        replacement.destroy();
      }
    } catch (Exception e) {
      LogFactory.getLog("io.phaseloop").warn("Could not destroy the bean " + name, e);
    }
  }

  @Override
  public final int getOrder() {
    return HIGHEST_PRECEDENCE;
  }
}
