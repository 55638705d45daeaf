package io.phaseloop.internal.engine;

/**
 * Names the cause when another dependency has brought Netty 4.1. A class that runs before this
 * check must link beside that version, so it converts nothing to an interface that only 4.2 has.
 */
public final class NettyVersion {
  private NettyVersion() {}

  public static void require() {
    try {
      Class.forName("io.netty.channel.IoEventLoop", false, NettyVersion.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(
          "phaseloop needs Netty 4.2, but the class path has Netty 4.1. Import netty-bom 4.2."
              + " Spring Boot 3 needs 4.1: move to Spring Boot 4, or set phaseloop.enabled=false");
    }
  }
}
