package io.phaseloop.net;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Picks the certificate to show: for a server by the name that the client asks for, and for a
 * client by the issuers that the server accepts. An alias is an index. Immutable.
 */
final class KeyChooser extends X509ExtendedKeyManager {
  private final List<Identity> identities;

  KeyChooser(List<Identity> identities) {
    this.identities = List.copyOf(identities);
  }

  /** The engine asks for one type after another, so a name may have both an RSA and an EC key. */
  @Override
  public @Nullable String chooseEngineServerAlias(
      String type, Principal @Nullable [] issuers, SSLEngine engine) {
    String name = TlsSession.servernameOf(engine.getHandshakeSession()).orElse("");
    String exact = name.toLowerCase(Locale.ROOT);
    String wildcard = exact.replaceFirst("^[^.]+", "*");
    return choose(
        List.of(type),
        List.of(
            identity -> identity.names().contains(exact),
            identity -> identity.names().contains(wildcard),
            identity -> identity.names().equals(identities.get(0).names())));
  }

  @Override
  public @Nullable String chooseEngineClientAlias(
      String[] types, Principal @Nullable [] issuers, SSLEngine engine) {
    List<Principal> accepted = issuers == null ? List.of() : Arrays.asList(issuers);
    return choose(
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
  private @Nullable String choose(List<String> types, List<Predicate<Identity>> rules) {
    for (Predicate<Identity> rule : rules) {
      if (identities.stream().anyMatch(rule)) {
        return IntStream.range(0, identities.size())
            .filter(i -> rule.test(identities.get(i)))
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
