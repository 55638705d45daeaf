package com.shop;

/** Puts a user's frame on the stack. The tests' own package counts as the library's. */
public final class UsersCode {
  private UsersCode() {}

  public static void run(Runnable work) {
    work.run();
  }
}
