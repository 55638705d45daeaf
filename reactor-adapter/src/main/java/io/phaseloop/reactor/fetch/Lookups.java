package io.phaseloop.reactor.fetch;

import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.resolver.InetNameResolver;
import io.netty.util.concurrent.EventExecutor;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingFunction;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** A lookup function as Netty's resolver, so that names resolve as they do for our sockets. */
final class Lookups extends AddressResolverGroup<InetSocketAddress> {
  private final ThrowingFunction<? super String, ? extends Promise<List<InetAddress>>> lookup;

  Lookups(ThrowingFunction<? super String, ? extends Promise<List<InetAddress>>> lookup) {
    this.lookup = lookup;
  }

  @Override
  protected AddressResolver<InetSocketAddress> newResolver(EventExecutor loop) {
    return new InetNameResolver(loop) {
      @Override
      protected void doResolve(String host, io.netty.util.concurrent.Promise<InetAddress> first) {
        find(host).whenSettled(found -> first.trySuccess(found.get(0)), first::tryFailure);
      }

      @Override
      protected void doResolveAll(
          String host, io.netty.util.concurrent.Promise<List<InetAddress>> all) {
        find(host).whenSettled(all::trySuccess, all::tryFailure);
      }
    }.asAddressResolver();
  }

  private Promise<List<InetAddress>> find(String host) {
    return Promise.<List<InetAddress>>attempt(() -> lookup.apply(host))
        .then(
            found -> {
              if (found.isEmpty()) {
                throw SystemException.of("ENOTFOUND", "getaddrinfo").withPath(host);
              }
              return found;
            });
  }
}
