package io.phaseloop.dns;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.dns.DefaultDnsRecordDecoder;
import io.netty.handler.codec.dns.DnsPtrRecord;
import io.netty.handler.codec.dns.DnsRawRecord;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.handler.codec.dns.DnsSection;
import io.phaseloop.ThrowingFunction;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A type of record, and how to read it.
 *
 * @param operation Node's name for the query
 */
record RecordKind<T>(DnsRecordType type, String operation, ThrowingFunction<DnsRecord, T> reader) {
  static final RecordKind<InetAddress> A =
      raw(DnsRecordType.A, "queryA", data -> InetAddress.getByAddress(bytes(data, 4)));

  /** Stays an IPv6 address even if it maps an IPv4 one. */
  static final RecordKind<InetAddress> AAAA =
      raw(
          DnsRecordType.AAAA,
          "queryAaaa",
          data -> Inet6Address.getByAddress(null, bytes(data, 16), -1));

  static final RecordKind<String> CNAME = raw(DnsRecordType.CNAME, "queryCname", RecordKind::name);

  static final RecordKind<MxRecord> MX =
      raw(DnsRecordType.MX, "queryMx", data -> new MxRecord(data.readUnsignedShort(), name(data)));

  static final RecordKind<SrvRecord> SRV =
      raw(
          DnsRecordType.SRV,
          "querySrv",
          data ->
              new SrvRecord(
                  data.readUnsignedShort(),
                  data.readUnsignedShort(),
                  data.readUnsignedShort(),
                  name(data)));

  static final RecordKind<List<String>> TXT = raw(DnsRecordType.TXT, "queryTxt", RecordKind::texts);

  static final RecordKind<String> PTR =
      new RecordKind<>(
          DnsRecordType.PTR, "getHostByAddr", ptr -> undotted(((DnsPtrRecord) ptr).hostname()));

  /** The answers for a name, or for the name that the answer says it is an alias of. */
  List<T> readAnswers(DnsResponse response, String name) throws Exception {
    List<DnsRecord> answers = new ArrayList<>();
    Map<String, String> aliases = new HashMap<>();
    for (int i = 0; i < response.count(DnsSection.ANSWER); i++) {
      DnsRecord answer = response.recordAt(DnsSection.ANSWER, i);
      if (answer.type().equals(type)) {
        answers.add(answer);
      } else if (answer.type().equals(DnsRecordType.CNAME)) {
        aliases.put(key(answer.name()), key(CNAME.reader.apply(answer)));
      }
    }
    String owner = key(name);
    // Each alias is followed once, so a circle of them ends.
    for (String next; (next = aliases.remove(owner)) != null; ) {
      owner = next;
    }
    List<T> values = new ArrayList<>();
    for (DnsRecord answer : answers) {
      if (key(answer.name()).equals(owner)) {
        values.add(reader.apply(answer));
      }
    }
    return List.copyOf(values);
  }

  private static <T> RecordKind<T> raw(
      DnsRecordType type, String operation, ThrowingFunction<ByteBuf, T> reader) {
    return new RecordKind<>(
        type, operation, answer -> reader.apply(((DnsRawRecord) answer).content().duplicate()));
  }

  private static byte[] bytes(ByteBuf data, int length) throws IOException {
    if (data.readableBytes() != length) {
      throw new IOException("An address has " + data.readableBytes() + " bytes, not " + length);
    }
    return ByteBufUtil.getBytes(data);
  }

  private static List<String> texts(ByteBuf data) {
    List<String> pieces = new ArrayList<>();
    while (data.isReadable()) {
      pieces.add(data.readSlice(data.readUnsignedByte()).toString(ISO_8859_1));
    }
    return List.copyOf(pieces);
  }

  private static String name(ByteBuf data) {
    return undotted(DefaultDnsRecordDecoder.decodeName(data));
  }

  private static String key(String name) {
    return undotted(name).toLowerCase(Locale.ROOT);
  }

  private static String undotted(String name) {
    return name.endsWith(".") ? name.substring(0, name.length() - 1) : name;
  }
}
