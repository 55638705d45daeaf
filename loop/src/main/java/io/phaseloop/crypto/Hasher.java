package io.phaseloop.crypto;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.crypto.Mac;

/** A digest or an HMAC, which share no interface in the JDK. One thread uses it at a time. */
record Hasher(Consumer<ByteBuffer> update, Supplier<byte[]> finish) {
  static Hasher digest(String algorithm) {
    MessageDigest digest = Algorithms.digest(algorithm);
    return new Hasher(digest::update, digest::digest);
  }

  static Hasher hmac(String algorithm, byte[] key) {
    Mac mac = Algorithms.hmac(algorithm, key);
    return new Hasher(mac::update, mac::doFinal);
  }
}
