package io.phaseloop.reactor.spring;

import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.reactor.LoopSchedulers;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Schedulers;

/**
 * One context's installs. As a post-processor it is made before the application's beans, whose
 * operators keep the scheduler that they were assembled with, and destroyed after them.
 *
 * <p>It must load beside Netty 4.1 and without Reactor Netty, so it names no class of either.
 */
final class SwapIn implements BeanFactoryPostProcessor, DisposableBean {
  private final Disposable.Composite undo = Disposables.composite();

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    NettyVersion.require();
    boolean share =
        PhaseloopAutoConfiguration.isOn(
            beans.getBean("environment", Environment.class), "phaseloop.share-loops", false);
    boolean ownsIo = beans.containsBean(PhaseloopAutoConfiguration.RESOURCE_FACTORY);
    String io = installIo(beans, ownsIo);
    String schedulers = installSchedulers(beans, share && ownsIo);
    LogFactory.getLog("io.phaseloop").info("phaseloop: " + io + "; " + schedulers);
  }

  @Override
  public void destroy() {
    undo.dispose();
  }

  private String installIo(ConfigurableListableBeanFactory beans, boolean ownsIo) {
    if (ownsIo) {
      undo.add(IoLoops.install(beans.getBeanClassLoader()));
      return "Reactor Netty on " + IoLoops.describe();
    }
    return isPresent("reactor.netty.http.HttpResources")
            && isPresent("org.springframework.http.client.ReactorResourceFactory")
        ? "Reactor Netty left to the application's ReactorResourceFactory"
        : "no Reactor Netty with Spring Web found";
  }

  private String installSchedulers(ConfigurableListableBeanFactory beans, boolean share) {
    String[] own =
        BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
            beans, Schedulers.Factory.class, true, false);
    if (own.length > 0) {
      return "schedulers left to the application's Schedulers.Factory";
    }
    undo.add(share ? LoopSchedulers.install(IoLoops.workers()) : LoopSchedulers.install());
    return "parallel() on %s loops, single() on 1"
        .formatted(share ? "the same" : Schedulers.DEFAULT_POOL_SIZE);
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, SwapIn.class.getClassLoader());
  }
}
