package org.example.job;

import io.phaseloop.Loop;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import reactor.core.scheduler.Schedulers;

/** Each adapter has a service that tells its library not to block on a loop. Both must load. */
public final class Services {
  private Services() {}

  public static void main(String[] args) {
    RxJavaPlugins.setFailOnNonBlockingScheduler(true);
    Loop.run(
        loop ->
            System.out.printf(
                "Reactor %b, RxJava %b%n",
                Schedulers.isInNonBlockingThread(), RxJavaPlugins.onBeforeBlocking()));
  }
}
