package io.phaseloop.process;

/** A signal to listen for or to send to a child. The numbers are the same on every Unix. */
public enum Signal {
  SIGHUP(1),
  SIGINT(2),
  /** Can be sent, but not listened for. */
  SIGKILL(9),
  SIGTERM(15);

  private final int number;

  Signal(int number) {
    this.number = number;
  }

  public int number() {
    return number;
  }

  /** The name without {@code SIG}, as the JDK and the shell take it. */
  String shortName() {
    return name().substring("SIG".length());
  }
}
