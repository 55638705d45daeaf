package io.phaseloop.services;

/** The ways to run an application, with the threads that each gives to Redis's replies. */
enum Mode {
  STOCK(0, "lettuce-epollEventLoop-.*|lettuce-(kqueue|nio)EventLoop-.*"),
  OWN_LOOPS(0, "lettuce-phaseloop-\\d+"),
  ONE_SHARED_LOOP(1, "http-phaseloop-1"),
  SHARED_LOOPS(3, "http-phaseloop-1"),
  CONNECTION_PER_LOOP(3, "http-phaseloop-\\d");

  final int sharedLoops;
  final String redisThreads;

  Mode(int sharedLoops, String redisThreads) {
    this.sharedLoops = sharedLoops;
    this.redisThreads = redisThreads;
  }

  String[] properties() {
    return new String[] {
      "phaseloop.enabled=" + (this != STOCK),
      "phaseloop.share-loops=" + (sharedLoops > 0),
      "phaseloop.redis.connection-per-loop=" + (this == CONNECTION_PER_LOOP)
    };
  }
}
