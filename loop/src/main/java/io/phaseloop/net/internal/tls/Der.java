package io.phaseloop.net.internal.tls;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value of ASN.1 in its binary form: just enough for the key formats and the parts of
 * certificates that the JDK does not read itself. Malformed input gives an unchecked exception.
 */
final class Der {
  static final int INTEGER = 0x02;
  static final int OBJECT_ID = 0x06;
  static final int OCTETS = 0x04;
  static final int SEQUENCE = 0x30;

  final int tag;
  final byte[] content;

  private Der(int tag, byte[] content) {
    this.tag = tag;
    this.content = content;
  }

  static Der parse(byte[] bytes) {
    return next(ByteBuffer.wrap(bytes));
  }

  /** Null if the certificate has no such extension. */
  static @Nullable Der extension(X509Certificate certificate, String id) {
    byte[] wrapped = certificate.getExtensionValue(id);
    return wrapped == null ? null : parse(parse(wrapped).content);
  }

  static byte[] encode(int tag, byte[]... parts) {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    ByteBuffer out = ByteBuffer.allocate(length + (length < 0x80 ? 2 : 6)).put((byte) tag);
    if (length < 0x80) {
      out.put((byte) length);
    } else {
      byte[] digits = BigInteger.valueOf(length).toByteArray();
      int sign = digits[0] == 0 ? 1 : 0;
      out.put((byte) (0x80 + digits.length - sign)).put(digits, sign, digits.length - sign);
    }
    for (byte[] part : parts) {
      out.put(part);
    }
    return Arrays.copyOf(out.array(), out.position());
  }

  /** The values that follow one another in these bytes. */
  static List<Der> parseAll(byte[] bytes) {
    List<Der> values = new ArrayList<>();
    for (ByteBuffer in = ByteBuffer.wrap(bytes); in.hasRemaining(); ) {
      values.add(next(in));
    }
    return values;
  }

  List<Der> children() {
    return parseAll(content);
  }

  Der child(int index) {
    return children().get(index);
  }

  String hex() {
    return HexFormat.of().formatHex(content);
  }

  int intValue() {
    return new BigInteger(content).intValueExact();
  }

  private static Der next(ByteBuffer in) {
    int tag = Byte.toUnsignedInt(in.get());
    int length = Byte.toUnsignedInt(in.get());
    if (length >= 0x80) {
      length = new BigInteger(1, take(in, length - 0x80)).intValueExact();
    }
    return new Der(tag, take(in, length));
  }

  private static byte[] take(ByteBuffer in, int count) {
    if (count > in.remaining()) {
      throw new IllegalArgumentException("a value is cut short");
    }
    byte[] bytes = new byte[count];
    in.get(bytes);
    return bytes;
  }
}
