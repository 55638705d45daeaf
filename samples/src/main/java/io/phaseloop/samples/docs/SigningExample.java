package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.Signature;

/** Any of the JDK's crypto is one CPU job. */
public final class SigningExample {
  private SigningExample() {}

  public static void main(String[] args) throws Exception {
    PrivateKey key = KeyPairGenerator.getInstance("Ed25519").generateKeyPair().getPrivate();
    System.out.println(Loop.runAndGet(loop -> sign(key, "abc".getBytes(UTF_8))).length);
  }

  static Promise<byte[]> sign(PrivateKey key, byte[] message) {
    return WorkerPool.current()
        .cpu()
        .submit(
            () -> {
              Signature signer = Signature.getInstance("Ed25519");
              signer.initSign(key);
              signer.update(message);
              return signer.sign();
            });
  }
}
