package io.phaseloop.samples.docs;

import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.schedulers.Schedulers;

/** RxJava's shared schedulers on loops. */
public final class InstallRxExample {
  private InstallRxExample() {}

  public static void main(String[] args) {
    Disposable undo = LoopRxSchedulers.install();

    Single<String> thread = Single.fromCallable(() -> Thread.currentThread().getName());
    System.out.println(thread.subscribeOn(Schedulers.single()).blockingGet());
    undo.dispose();
  }
}
