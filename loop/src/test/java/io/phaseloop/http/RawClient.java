package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;

/** A JDK socket that talks in text, with a newline for each CRLF and no Date header. */
final class RawClient implements AutoCloseable {
  final Socket socket;
  final InputStream in;

  RawClient(Socket socket) throws IOException {
    this.socket = socket;
    this.in = new BufferedInputStream(socket.getInputStream());
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(30_000);
  }

  static String get(String path) {
    return "GET " + path + " HTTP/1.1\nHost: h\n\n";
  }

  static String post(String path, long length) {
    return "POST " + path + " HTTP/1.1\nHost: h\nContent-Length: " + length + "\n\n";
  }

  static byte[] wire(String text) {
    return text.replace("\n", "\r\n").getBytes(ISO_8859_1);
  }

  RawClient send(String text) throws IOException {
    return send(wire(text));
  }

  RawClient send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  /** Up to and with the next empty line. */
  String head() throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException("The connection ended after: " + head);
      }
      head.append((char) next);
    }
    return plain(head.toString());
  }

  /** A response that has a Content-Length. */
  String response() throws IOException {
    String head = head();
    assertThat(head).contains("Content-Length: ");
    return head + take(Integer.parseInt(head.replaceAll("(?s).*Content-Length: (\\d+).*", "$1")));
  }

  String take(int bytes) throws IOException {
    return plain(new String(in.readNBytes(bytes), ISO_8859_1));
  }

  /** All that comes before the server's end. */
  String rest() throws IOException {
    return plain(new String(in.readAllBytes(), ISO_8859_1));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private static String plain(String text) {
    assertThat(text.replace("\r\n", "")).doesNotContain("\n");
    return text.replace("\r\n", "\n").replaceAll("(?m)^Date: .* GMT\n", "");
  }
}
