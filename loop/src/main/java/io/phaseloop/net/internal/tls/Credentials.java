package io.phaseloop.net.internal.tls;

import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.SslHandler;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who one side is and whom it trusts. It reads its files once, on the pool, and keeps the {@link
 * TlsContext} with the sessions that can be resumed. So whatever changes the check of a peer must
 * make new credentials. Thread-safe.
 */
public final class Credentials {
  /** Reads keys, given the passphrase. */
  public interface Keys extends ThrowingFunction<Optional<String>, List<Identity>> {}

  /** Reads the certificates of authorities. */
  public interface Authorities extends ThrowingSupplier<List<Authority>> {}

  public static final Credentials NONE = new Credentials(List.of(), List.of(), null, true);

  public final boolean rejectsUnauthorized;
  private final List<Keys> keys;
  private final List<Authorities> authorities;
  private final @Nullable String passphrase;

  /** Written under this object's lock. A failure is not kept, so a mended file is read again. */
  private volatile @Nullable TlsContext context;

  private Credentials(
      List<Keys> keys,
      List<Authorities> authorities,
      @Nullable String passphrase,
      boolean rejectsUnauthorized) {
    this.keys = keys;
    this.authorities = authorities;
    this.passphrase = passphrase;
    this.rejectsUnauthorized = rejectsUnauthorized;
  }

  public Credentials withKeys(Keys more) {
    return new Credentials(append(keys, more), authorities, passphrase, rejectsUnauthorized);
  }

  public Credentials withAuthorities(Authorities more) {
    return new Credentials(keys, append(authorities, more), passphrase, rejectsUnauthorized);
  }

  public Credentials withPassphrase(String given) {
    return new Credentials(keys, authorities, given, rejectsUnauthorized);
  }

  public Credentials rejectingUnauthorized(boolean rejects) {
    return new Credentials(keys, authorities, passphrase, rejects);
  }

  public Credentials withoutKeys() {
    return hasKeys() ? new Credentials(List.of(), authorities, null, rejectsUnauthorized) : this;
  }

  public boolean hasKeys() {
    return !keys.isEmpty();
  }

  /** Null until {@link #context} has read the files. */
  public @Nullable TlsContext loadedContext() {
    return context;
  }

  public Promise<TlsContext> context() {
    TlsContext loaded = context;
    return loaded != null
        ? Promise.resolve(loaded)
        : WorkerPool.current().files().submit(this::load);
  }

  private synchronized TlsContext load() throws Exception {
    TlsContext loaded = context;
    if (loaded == null) {
      List<Identity> identities = new ArrayList<>();
      for (Keys each : keys) {
        identities.addAll(each.apply(Optional.ofNullable(passphrase)));
      }
      List<Authority> trusted = new ArrayList<>();
      for (Authorities each : authorities) {
        trusted.addAll(each.get());
      }
      loaded = new TlsContext(identities, trusted, rejectsUnauthorized);
      // Netty probes the JDK's TLS when it first sees a record. That is slow, so trigger it here on
      // the pool.
      SslHandler.isEncrypted(Unpooled.wrappedBuffer(new byte[5]), false);
      context = loaded;
    }
    return loaded;
  }

  private static <T> List<T> append(List<T> list, T last) {
    return Stream.concat(list.stream(), Stream.of(last)).toList();
  }
}
