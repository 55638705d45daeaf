package io.phaseloop.net.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SNIHostName;
import org.jspecify.annotations.Nullable;

/**
 * What a TLS 1.3 client asks for in its first message (RFC 8446, section 4.1.2), as far as a server
 * needs it to choose a certificate and an application protocol. The engine that takes the
 * connection checks the message in full.
 */
public final class ClientHello {
  private static final int HANDSHAKE_RECORD = 22;
  private static final int MAJOR_VERSION = 3;
  private static final int RECORD_HEADER_BYTES = 5;
  private static final int MOST_RECORD_BYTES = 16_384;
  private static final int CLIENT_HELLO = 1;
  private static final int VERSION_AND_RANDOM_BYTES = 34;
  private static final int TLS_13 = 0x0304;

  // The extensions that are read.
  private static final int SERVER_NAME = 0;
  private static final int MAX_FRAGMENT_LENGTH = 1;
  private static final int SIGNATURE_ALGORITHMS = 13;
  private static final int ALPN = 16;
  private static final int SUPPORTED_VERSIONS = 43;

  /** Null if the client names no server. */
  @Nullable String servername;

  /** The JDK's names of the key types whose signatures the client accepts, best first. */
  final Set<String> keyTypes = new LinkedHashSet<>();

  final List<String> alpnProtocols = new ArrayList<>();

  private boolean offersTls13;
  private boolean limitsRecordSize;

  private ClientHello() {}

  /** Whether these first bytes of a connection begin a handshake record that is not whole yet. */
  static boolean isIncomplete(ByteBuffer bytes) {
    if (bytes.remaining() < RECORD_HEADER_BYTES) {
      return true;
    }
    int start = bytes.position();
    int length = Short.toUnsignedInt(bytes.getShort(start + 3));
    return bytes.get(start) == HANDSHAKE_RECORD
        && bytes.get(start + 1) == MAJOR_VERSION
        && length <= MOST_RECORD_BYTES
        && bytes.remaining() < RECORD_HEADER_BYTES + length;
  }

  /**
   * Null unless the first record holds a whole hello that offers TLS 1.3. Also null if the JDK
   * would refuse its server name, or if it asks for small records, which only the JDK grants.
   */
  public static @Nullable ClientHello parse(byte[] bytes) {
    ClientHello hello = new ClientHello();
    try {
      ByteBuffer input = ByteBuffer.wrap(bytes);
      boolean isHandshake = number(take(input, 3), 1) == HANDSHAKE_RECORD;
      ByteBuffer record = vector(input, 2);
      if (!isHandshake || number(record, 1) != CLIENT_HELLO) {
        return null;
      }
      ByteBuffer message = vector(record, 3);
      take(message, VERSION_AND_RANDOM_BYTES);
      vector(message, 1); // The session's id.
      vector(message, 2); // The cipher suites.
      vector(message, 1); // The compression methods.
      for (ByteBuffer extensions = vector(message, 2); extensions.hasRemaining(); ) {
        hello.readExtension(number(extensions, 2), vector(extensions, 2));
      }
    } catch (BufferUnderflowException | IllegalArgumentException malformed) {
      return null;
    }
    return hello.offersTls13 && !hello.limitsRecordSize ? hello : null;
  }

  private void readExtension(int type, ByteBuffer body) {
    switch (type) {
      case SERVER_NAME -> {
        ByteBuffer names = vector(body, 2);
        take(names, 1); // A host name is the only kind.
        servername = new SNIHostName(text(vector(names, 2))).getAsciiName();
      }
      case MAX_FRAGMENT_LENGTH -> limitsRecordSize = true;
      case SIGNATURE_ALGORITHMS -> {
        for (ByteBuffer schemes = vector(body, 2); schemes.hasRemaining(); ) {
          keyTypes.add(keyTypeOf(number(schemes, 2)));
        }
      }
      case ALPN -> {
        for (ByteBuffer names = vector(body, 2); names.hasRemaining(); ) {
          alpnProtocols.add(text(vector(names, 1)));
        }
      }
      case SUPPORTED_VERSIONS -> {
        for (ByteBuffer versions = vector(body, 1); versions.hasRemaining(); ) {
          offersTls13 |= number(versions, 2) == TLS_13;
        }
      }
      default -> {}
    }
  }

  /** By RFC 8446, section 4.2.3. */
  private static String keyTypeOf(int signatureScheme) {
    return switch (signatureScheme) {
      case 0x0403, 0x0503, 0x0603 -> "EC";
      case 0x0804, 0x0805, 0x0806 -> "RSA";
      case 0x0807, 0x0808 -> "EdDSA";
      case 0x0809, 0x080a, 0x080b -> "RSASSA-PSS";
      default -> "unknown";
    };
  }

  /** Reads a length of this many bytes, and then that many bytes. */
  private static ByteBuffer vector(ByteBuffer input, int lengthBytes) {
    return take(input, number(input, lengthBytes));
  }

  private static int number(ByteBuffer input, int bytes) {
    int value = 0;
    for (int i = 0; i < bytes; i++) {
      value = (value << 8) | Byte.toUnsignedInt(input.get());
    }
    return value;
  }

  private static ByteBuffer take(ByteBuffer input, int bytes) {
    int start = input.position();
    return input.position(start + bytes).slice(start, bytes);
  }

  private static String text(ByteBuffer bytes) {
    return ISO_8859_1.decode(bytes).toString();
  }
}
