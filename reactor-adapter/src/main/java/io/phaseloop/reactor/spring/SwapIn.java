package io.phaseloop.reactor.spring;

import io.phaseloop.LoopGroup;
import io.phaseloop.internal.config.Setting;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.internal.OwnedResources;
import io.phaseloop.reactor.internal.StockGroups;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.SpringProperties;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import reactor.core.Disposable;
import reactor.core.scheduler.Schedulers;

/**
 * One context's settings and installs. As a post-processor it is made before the application's
 * beans, whose operators keep the scheduler that they were assembled with, and destroyed after
 * them. It reads the off switch itself, because AOT processing fixes every condition at build time.
 *
 * <p>It must load beside Netty 4.1 and without Reactor Netty, so it names no class of either.
 */
final class SwapIn implements BeanFactoryPostProcessor, DisposableBean {
  /** The latest first: the schedulers leave the I/O loops before those close. */
  private final Deque<Disposable> undos = new ConcurrentLinkedDeque<>();

  private StockGroups.@Nullable Install io;
  private boolean enabled;
  private boolean share;

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    if (SpringProperties.getFlag("spring.aot.processing")) {
      return;
    }
    Environment environment = beans.getBean("environment", Environment.class);
    undos.push(Setting.override(SpringSettings.all(environment))::run);
    if (!SpringSettings.isEnabled(environment)) {
      return;
    }
    Settings.all().forEach(Setting::get); // A bad value stops the start, not some later request.
    NettyVersion.require();
    boolean ownsIo = beans.containsBean(PhaseloopAutoConfiguration.RESOURCE_FACTORY);
    enabled = true;
    share = ownsIo && Settings.SHARE_LOOPS.get();
    String netty = installIo(ownsIo);
    String schedulers = installSchedulers(beans);
    LogFactory.getLog("io.phaseloop").info("phaseloop: " + netty + "; " + schedulers);
  }

  @Override
  public void destroy() {
    while (!undos.isEmpty()) {
      undos.pop().dispose();
    }
  }

  /** Null if Reactor Netty was left alone. */
  StockGroups.@Nullable Install io() {
    return io;
  }

  boolean isEnabled() {
    return enabled;
  }

  /** Null unless the loops are shared. */
  @Nullable LoopGroup sharedLoops() {
    return share && io != null ? io.http().workers().get() : null;
  }

  /** Starts the HTTP loops, and keeps them until the context closes. Null if there are none. */
  @Nullable LoopGroup keepHttpLoops() {
    if (io == null) {
      return null;
    }
    OwnedResources http = io.http();
    // The resource factory would have ended them at the stop.
    undos.push(() -> http.shutDown(StockGroups.QUIET_PERIOD, StockGroups.TIMEOUT));
    undos.push(http.hold());
    return http.workers().get();
  }

  private String installIo(boolean ownsIo) {
    if (ownsIo) {
      io = StockGroups.install(share);
      undos.push(io.undo());
      return "Reactor Netty on " + io.http().workers();
    }
    return isPresent("reactor.netty.http.HttpResources")
            && isPresent("org.springframework.http.client.ReactorResourceFactory")
        ? "Reactor Netty left to the application's ReactorResourceFactory"
        : "no Reactor Netty with Spring Web found";
  }

  private String installSchedulers(ConfigurableListableBeanFactory beans) {
    String[] own =
        BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
            beans, Schedulers.Factory.class, true, false);
    OwnedResources shared = share && io != null ? io.http() : null;
    if (shared != null) {
      // Stock schedulers and TCP connections outlast a stop of the context.
      undos.push(shared.hold());
    }
    if (own.length > 0) {
      return "schedulers left to the application's Schedulers.Factory";
    }
    undos.push(
        shared == null ? LoopSchedulers.install() : LoopSchedulers.install(shared.workers().get()));
    return "parallel() on %s loops, single() on 1"
        .formatted(share ? "the same" : Schedulers.DEFAULT_POOL_SIZE);
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, SwapIn.class.getClassLoader());
  }
}
