package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import java.io.File;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A program that deploys an application with its own copy of the libraries, three times. */
final class Redeployment {
  private Redeployment() {}

  public static void main(String[] args) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      urls.add(new File(entry).toURI().toURL());
    }
    List<Reference<?>> loaders = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      loaders.add(deploy(urls.toArray(URL[]::new), i == 0));
    }
    Waits.untilCollected(loaders);
    System.out.println("class loaders collected: " + loaders.size());
  }

  private static Reference<?> deploy(URL[] urls, boolean undoesFirst) throws Exception {
    URLClassLoader loader = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
    Thread thread =
        new Thread(
            loader
                .loadClass(Application.class.getName())
                .asSubclass(Runnable.class)
                .getConstructor(boolean.class)
                .newInstance(undoesFirst));
    thread.setContextClassLoader(loader);
    thread.start();
    thread.join();
    return new WeakReference<>(loader);
  }

  /** Leaves timers behind, and shuts down as each library's documentation says. */
  public record Application(boolean undoesFirst) implements Runnable {
    @Override
    public void run() {
      Disposable undo = LoopSchedulers.install();
      var undoRx = LoopRxSchedulers.install();
      for (var scheduler :
          List.of(Schedulers.parallel(), Schedulers.single(), Schedulers.boundedElastic())) {
        scheduler.schedule(() -> {}, 1, HOURS);
        Mono.just(1).publishOn(scheduler).block();
      }
      io.reactivex.rxjava3.core.Single.timer(1, HOURS).subscribe().isDisposed();
      long unused = io.reactivex.rxjava3.core.Single.timer(1, MILLISECONDS).blockingGet();

      io.reactivex.rxjava3.schedulers.Schedulers.shutdown();
      undoRx.dispose();
      if (undoesFirst) {
        undo.dispose();
      }
      Schedulers.shutdownNow();
    }
  }
}
