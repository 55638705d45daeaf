package io.phaseloop.net.internal.tls;

import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's context for some credentials, with the sessions that can be resumed. Resuming checks no
 * certificate, and each time earns a new ticket. Tickets cannot be taken back one by one, so the
 * context is replaced once a certificate that it accepted has expired. Thread-safe.
 */
public final class TlsContext {
  private final KeyChooser keys;

  /** Null for the JDK's own. */
  private final @Nullable TrustAnchors anchors;

  private final boolean rejects;

  /** Null unless {@link #loadBoringSsl} has found it usable. */
  private volatile @Nullable BoringServer boring;

  // Guarded by this object.
  private PeerCheck check;
  private SSLContext current;

  TlsContext(List<Identity> identities, List<Authority> trusted, boolean rejects)
      throws GeneralSecurityException {
    this.keys = new KeyChooser(identities);
    this.anchors = trusted.isEmpty() ? null : new TrustAnchors(trusted);
    this.rejects = rejects;
    check = new PeerCheck(anchors, rejects);
    current = create(keys, check);
  }

  public synchronized SSLContext at(Instant now) throws GeneralSecurityException {
    if (now.isAfter(check.firstExpiry())) {
      PeerCheck fresh = new PeerCheck(anchors, rejects);
      current = create(keys, fresh);
      check = fresh;
    }
    return current;
  }

  /** For a server, on the pool. */
  public synchronized void loadBoringSsl() {
    if (boring == null && BoringSsl.isUsable()) {
      boring = new BoringServer(keys);
    }
  }

  public @Nullable BoringServer boring() {
    return boring;
  }

  private static SSLContext create(KeyChooser keys, PeerCheck check)
      throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(new KeyManager[] {keys}, new TrustManager[] {check}, null);
    return context;
  }
}
