package io.phaseloop.planted;

/** The stall that the next slow handler has. */
final class Hold {
  static volatile Runnable next = () -> {};

  private Hold() {}

  static String now(String result) {
    next.run();
    return result;
  }
}
