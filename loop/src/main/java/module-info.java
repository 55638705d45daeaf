import org.jspecify.annotations.NullMarked;

/** Node's event loop for the JVM. */
@NullMarked
@SuppressWarnings("module") // The adapters are built after this module.
module io.phaseloop {
  requires transitive io.netty.common;
  requires transitive io.netty.transport;
  requires transitive org.jspecify;
  requires transitive org.reactivestreams;
  requires io.netty.buffer;
  requires io.netty.codec;
  requires io.netty.codec.dns;
  requires io.netty.handler;
  requires io.netty.codec.http;
  requires io.netty.resolver.dns;
  requires io.netty.resolver.dns.classes.macos;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.classes.kqueue;
  requires io.netty.transport.unix.common;
  requires jdk.net;
  requires jdk.unsupported;
  requires org.jctools.core;
  requires org.jctools.core.jdk11;
  requires static io.netty.tcnative.classes.openssl;
  requires static io.netty.transport.classes.io_uring;
  requires static jdk.jfr;
  requires static jdk.management;

  // Its name is only its file's, so a build may rename it or keep it off the module path. Under any
  // name it is resolved and read along with Reactive Streams, since both are automatic modules.
  requires static HdrHistogram;

  // Each holds one native library, which the JVM finds only in a module that something requires.
  requires io.netty.resolver.dns.macos.osx.aarch_64;
  requires io.netty.resolver.dns.macos.osx.x86_64;
  requires io.netty.transport.epoll.linux.aarch_64;
  requires io.netty.transport.epoll.linux.x86_64;
  requires io.netty.transport.kqueue.osx.aarch_64;
  requires io.netty.transport.kqueue.osx.x86_64;

  exports io.phaseloop;
  exports io.phaseloop.stream;
  exports io.phaseloop.crypto;
  exports io.phaseloop.dns;
  exports io.phaseloop.fs;
  exports io.phaseloop.process;
  exports io.phaseloop.zlib;
  exports io.phaseloop.net;
  exports io.phaseloop.monitor;
  exports io.phaseloop.http;
  exports io.phaseloop.internal.support to
      io.phaseloop.reactor,
      io.phaseloop.rxjava;
  exports io.phaseloop.stream.internal to
      io.phaseloop.reactor,
      io.phaseloop.rxjava;
  exports io.phaseloop.internal.stepping to
      io.phaseloop.reactor,
      io.phaseloop.rxjava;
  exports io.phaseloop.internal.timer to
      io.phaseloop.reactor,
      io.phaseloop.rxjava;
  exports io.phaseloop.internal.handoff to
      io.phaseloop.reactor,
      io.phaseloop.rxjava;
  exports io.phaseloop.internal.util to
      io.phaseloop.reactor;
  exports io.phaseloop.net.internal to
      io.phaseloop.reactor;
  exports io.phaseloop.internal.config to
      io.phaseloop.reactor;
  exports io.phaseloop.internal.pool to
      io.phaseloop.reactor;
  exports io.phaseloop.internal.watch to
      io.phaseloop.reactor;
  exports io.phaseloop.internal.engine to
      io.phaseloop.reactor,
      io.phaseloop.rxjava;

  uses io.phaseloop.internal.engine.LoopThreads.Marker;
}
