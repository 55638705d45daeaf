package io.phaseloop.dns;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.resolver.dns.DnsServerAddressStreamProviders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;

/**
 * macOS keeps its DNS servers, those of a VPN too, where only Netty's native library finds them.
 */
class MacResolverTest {
  @Test
  void libraryComesWithUsForBothProcessorsAndIsUsedOnMacOs() {
    ClassLoader loader = DnsResolver.class.getClassLoader();
    String library = "META-INF/native/libnetty_resolver_dns_native_macos_%s.jnilib";

    assertThat(loader.getResource(library.formatted("x86_64"))).isNotNull();
    assertThat(loader.getResource(library.formatted("aarch_64"))).isNotNull();
    assertThat(
            DnsServerAddressStreamProviders.platformDefault()
                .getClass()
                .getName()
                .contains("MacOS"))
        .isEqualTo(OS.MAC.isCurrentOs());
  }
}
