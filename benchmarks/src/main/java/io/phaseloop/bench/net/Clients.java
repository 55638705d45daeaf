package io.phaseloop.bench.net;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.util.NetUtil;
import io.phaseloop.bench.http.Server;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.TimeUnit;

/** The loads that {@code wrk} cannot make. Each checks what comes back. */
final class Clients {
  private static final int ECHO_CONNECTIONS = 64;
  private static final int MESSAGE_BYTES = 64;
  private static final int PATIENCE_MILLIS = 30_000;

  private Clients() {}

  static InetSocketAddress addressOf(Server server) {
    return new InetSocketAddress(NetUtil.LOCALHOST4, server.port());
  }

  /** Keeps one message under way on each connection, and returns how many came back. */
  static long echo(Server server, int seconds) throws IOException {
    ByteBuffer message = Payload.block().limit(MESSAGE_BYTES);
    long messages = 0;
    try (Selector selector = Selector.open()) {
      try {
        for (int i = 0; i < ECHO_CONNECTIONS; i++) {
          SocketChannel channel = SocketChannel.open(addressOf(server));
          channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
          channel.register(selector, OP_READ, ByteBuffer.allocateDirect(MESSAGE_BYTES));
          send(channel, message.rewind());
        }
        long endNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        for (int busy = ECHO_CONNECTIONS; busy > 0; selector.selectedKeys().clear()) {
          awaitEvents(selector);
          boolean goOn = System.nanoTime() - endNanos < 0;
          for (SelectionKey key : selector.selectedKeys()) {
            if (hasEchoed(key, message.rewind())) {
              messages++;
              if (goOn) {
                send((SocketChannel) key.channel(), message);
              } else {
                busy--;
              }
            }
          }
        }
      } finally {
        for (SelectionKey key : selector.keys()) {
          key.channel().close();
        }
      }
    }
    return messages;
  }

  /** Sends the payload and reads it back, both on this thread, which leaves the server a core. */
  static void bulk(Server server) throws IOException {
    ByteBuffer blocks = blocks();
    ByteBuffer room = ByteBuffer.allocateDirect(blocks.capacity());
    Receipt receipt = new Receipt();
    try (SocketChannel channel = SocketChannel.open(addressOf(server));
        Selector selector = Selector.open()) {
      SelectionKey key = channel.configureBlocking(false).register(selector, OP_READ | OP_WRITE);
      for (long sent = 0; receipt.bytes() < Payload.BYTES; selector.selectedKeys().clear()) {
        awaitEvents(selector);
        if (key.isWritable()) {
          sent += channel.write(blocks.hasRemaining() ? blocks : blocks.clear());
          key.interestOps(sent < Payload.BYTES ? OP_READ | OP_WRITE : OP_READ);
        }
        if (key.isReadable()) {
          readSome(channel, room.clear());
          receipt.add(room.flip());
        }
      }
    }
    Payload.check(receipt.toString());
  }

  static ByteChannel open(Server server) throws IOException {
    return SocketChannel.open(addressOf(server));
  }

  /** Closes the channel. */
  static void download(ByteChannel channel, String path) throws IOException {
    try (channel) {
      get(channel, path);
      readHead(channel);
      receivePayload(channel);
    }
  }

  /** Closes the channel. */
  static void upload(ByteChannel channel, String path) throws IOException {
    try (channel) {
      request(channel, "PUT " + path, "Content-Length: " + Payload.BYTES + "\r\n");
      sendPayload(channel);
      Payload.check(readReply(channel));
    }
  }

  static void hello(ByteChannel channel) throws IOException {
    get(channel, "/");
    String reply = readReply(channel);
    if (!reply.equals(Payload.HELLO)) {
      throw new IOException("The greeting is \"" + reply + "\"");
    }
  }

  static void echoOnce(SocketChannel channel) throws IOException {
    send(channel, US_ASCII.encode(Payload.HELLO));
    if (!read(channel, Payload.HELLO.length()).equals(Payload.HELLO)) {
      throw new IOException("The echo differs from the message");
    }
  }

  static void get(ByteChannel channel, String path) throws IOException {
    request(channel, "GET " + path, "");
  }

  /** Reads the head of a reply with status 200, and not a byte more. Returns the body's length. */
  static long readHead(ByteChannel channel) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      // No fewer bytes can complete the empty line.
      head.append(read(channel, head.isEmpty() || isBreak(head.charAt(head.length() - 1)) ? 1 : 4));
    }
    String[] length = head.toString().split("(?i)content-length: ", 2);
    if (head.indexOf("HTTP/1.1 200") != 0 || length.length < 2) {
      throw new IOException("The reply begins:\n" + head);
    }
    return Long.parseLong(length[1].lines().findFirst().orElseThrow());
  }

  static void sendPayload(WritableByteChannel channel) throws IOException {
    ByteBuffer blocks = blocks();
    for (long sent = 0; sent < Payload.BYTES; sent += blocks.capacity()) {
      send(channel, blocks.clear());
    }
  }

  private static ByteBuffer blocks() {
    ByteBuffer block = Payload.block();
    ByteBuffer blocks = ByteBuffer.allocateDirect(4 * Payload.BLOCK_BYTES);
    while (blocks.hasRemaining()) {
      blocks.put(block.clear());
    }
    return blocks.flip();
  }

  private static void awaitEvents(Selector selector) throws IOException {
    if (selector.select(PATIENCE_MILLIS) == 0) {
      throw new IOException("The server has stopped answering");
    }
  }

  private static void readSome(ByteChannel channel, ByteBuffer room) throws IOException {
    if (channel.read(room) < 0) {
      throw new EOFException("The server closed a connection");
    }
  }

  private static void receivePayload(ByteChannel channel) throws IOException {
    Receipt receipt = new Receipt();
    ByteBuffer room = ByteBuffer.allocateDirect(4 * Payload.BLOCK_BYTES);
    while (receipt.bytes() < Payload.BYTES && channel.read(room.clear()) >= 0) {
      receipt.add(room.flip());
    }
    Payload.check(receipt.toString());
  }

  private static boolean hasEchoed(SelectionKey key, ByteBuffer message) throws IOException {
    ByteBuffer reply = (ByteBuffer) key.attachment();
    readSome((SocketChannel) key.channel(), reply);
    if (reply.hasRemaining()) {
      return false;
    }
    if (!reply.clear().equals(message)) {
      throw new IOException("The echo differs from the message");
    }
    return true;
  }

  private static void request(ByteChannel channel, String line, String headers) throws IOException {
    send(channel, US_ASCII.encode(line + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n"));
  }

  private static String readReply(ByteChannel channel) throws IOException {
    return read(channel, Math.toIntExact(readHead(channel)));
  }

  private static boolean isBreak(char last) {
    return last == '\r' || last == '\n';
  }

  private static String read(ByteChannel channel, int bytes) throws IOException {
    ByteBuffer room = ByteBuffer.allocate(bytes);
    while (room.hasRemaining()) {
      readSome(channel, room);
    }
    return new String(room.array(), US_ASCII);
  }

  private static void send(WritableByteChannel channel, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      channel.write(bytes);
    }
  }
}
