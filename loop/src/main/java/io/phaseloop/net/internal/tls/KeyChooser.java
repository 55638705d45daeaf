package io.phaseloop.net.internal.tls;

import static java.util.Comparator.comparing;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Picks the certificate to show: for a server by the name that the client asks for, and for a
 * client by the issuers that the server accepts. Among equals it prefers one that is valid now and
 * meant for this side. An alias is an index. Immutable.
 */
final class KeyChooser extends X509ExtendedKeyManager {
  private final List<Identity> identities;

  /** The host names of the first certificate that is meant for a server. */
  private final Set<String> defaultNames;

  KeyChooser(List<Identity> identities) {
    this.identities = List.copyOf(identities);
    this.defaultNames =
        identities.stream()
            .min(comparing(identity -> !identity.purposes().contains(CertificatePurpose.SERVER)))
            .map(Identity::names)
            .orElse(Set.of());
  }

  /** The engine asks for one type after another, so a name may have both an RSA and an EC key. */
  @Override
  public @Nullable String chooseEngineServerAlias(
      String type, Principal @Nullable [] issuers, SSLEngine engine) {
    // JDK 25 also asks as it opens a ticket, before there is a session. It resumes if it gets the
    // ticket's certificate, and otherwise makes a full handshake.
    SSLSession session = engine.getHandshakeSession();
    return chooseServerAlias(
        type, session == null ? "" : HostNames.requestedIn(session).orElse(""));
  }

  /** The name is empty if the client has asked for none. */
  @Nullable String chooseServerAlias(String type, String name) {
    String exact = name.toLowerCase(Locale.ROOT);
    String wildcard = exact.replaceFirst("^[^.]+", "*");
    return choose(
        CertificatePurpose.SERVER,
        List.of(type),
        List.of(
            identity -> identity.names().contains(exact),
            identity -> identity.names().contains(wildcard),
            identity -> HostNames.cover(identity.names(), exact),
            identity -> identity.names().equals(defaultNames)));
  }

  @Override
  public @Nullable String chooseEngineClientAlias(
      String[] types, Principal @Nullable [] issuers, SSLEngine engine) {
    List<Principal> accepted = issuers == null ? List.of() : Arrays.asList(issuers);
    return choose(
        CertificatePurpose.CLIENT,
        Arrays.asList(types),
        List.of(
            identity ->
                identity.chain().stream()
                    .anyMatch(each -> accepted.contains(each.getIssuerX500Principal())),
            identity -> true));
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return identities.get(Integer.parseInt(alias)).chain().toArray(X509Certificate[]::new);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return identities.get(Integer.parseInt(alias)).key();
  }

  /** Only the first rule that any identity meets counts, whatever the type of its key. */
  private @Nullable String choose(
      CertificatePurpose purpose, List<String> types, List<Predicate<Identity>> rules) {
    for (Predicate<Identity> rule : rules) {
      if (identities.stream().anyMatch(rule)) {
        Predicate<Identity> fit = rule.and(identity -> identity.isFitFor(purpose));
        Predicate<Identity> best = identities.stream().anyMatch(fit) ? fit : rule;
        return IntStream.range(0, identities.size())
            .filter(i -> best.test(identities.get(i)))
            .filter(i -> types.contains(identities.get(i).key().getAlgorithm()))
            .mapToObj(Integer::toString)
            .findFirst()
            .orElse(null);
      }
    }
    return null;
  }

  // An engine calls none of the rest.

  @Override
  public String[] getClientAliases(String type, Principal[] issuers) {
    throw new UnsupportedOperationException();
  }

  @Override
  public String[] getServerAliases(String type, Principal[] issuers) {
    throw new UnsupportedOperationException();
  }

  @Override
  public String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
    throw new UnsupportedOperationException();
  }

  @Override
  public String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
    throw new UnsupportedOperationException();
  }
}
