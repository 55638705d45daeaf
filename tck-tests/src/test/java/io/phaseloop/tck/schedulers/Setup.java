package io.phaseloop.tck.schedulers;

/** Each way to get a scheduler. The stock one shows that a test states the real contract. */
enum Setup {
  STOCK,
  FROM_LOOP,
  FROM_GROUP,
  INSTALLED,
  INSTALLED_SINGLE,
  INSTALLED_GROUP;

  Tasks.Pool open(Library library, Fixture fixture) {
    // Shutting down a shared scheduler of RxJava's also shuts down the stock one that it hides.
    fixture.keep(io.reactivex.rxjava3.schedulers.Schedulers::start);
    return switch (this) {
      case STOCK -> fixture.keep(library.stock());
      case FROM_LOOP -> library.from(fixture.loop());
      case FROM_GROUP -> library.from(fixture.group(3));
      case INSTALLED, INSTALLED_SINGLE -> {
        fixture.keep(library.install());
        yield fixture.keep(this == INSTALLED ? library.parallel() : library.single());
      }
      case INSTALLED_GROUP -> {
        fixture.keep(library.install(fixture.group(3)));
        yield library.parallel();
      }
    };
  }
}
