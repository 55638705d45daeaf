package io.phaseloop.net.internal.tls;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.internal.tcnative.Buffer;
import io.netty.internal.tcnative.SSL;
import io.phaseloop.SystemException;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of one TLS 1.3 connection in BoringSSL. Every buffer that it is given must be
 * direct and in one piece. One thread uses it at a time: the pool's for the hello, then the loop's.
 */
public final class BoringConnection {
  /** What one call has come to. */
  enum Progress {
    DONE,
    NEEDS_INPUT,
    /** The peer has sent close_notify. */
    ENDED
  }

  /** The binding's buffer for what BoringSSL writes while it reads, such as an alert. */
  private static final int REPLY_BYTES = 512;

  /** A server's hello with a random value that begins so asks the client for another key share. */
  private static final long RETRY_REQUEST = HexFormat.fromHexDigitsToLong("cf21ad74e59a6111");

  private static final int RANDOM_OFFSET = 11;

  public final @Nullable String servername;

  /** Empty if there is none. */
  public final String alpnProtocol;

  private final Cleaner.Cleanable cleanable;

  // Both are 0 once freed. The binding throws when it is given 0.
  private long ssl;
  private long bio;

  private byte[] answer = {};

  BoringConnection(BoringServer server, long ssl, ClientHello hello, String alpnProtocol) {
    this.ssl = ssl;
    this.servername = hello.servername;
    this.alpnProtocol = alpnProtocol;
    server.openConnections.incrementAndGet();
    // By referring to the server, the action keeps the server's context from being freed first.
    this.cleanable =
        BoringServer.CLEANER.register(
            this,
            () -> {
              SSL.freeSSL(ssl);
              server.openConnections.decrementAndGet();
            });
  }

  public String cipher() {
    return SSL.getCipherForSSL(ssl);
  }

  /** Frees the native memory. It may be called again. */
  public void free() {
    ssl = 0;
    bio = 0;
    cleanable.clean();
  }

  /**
   * Returns whether the server's whole part of the handshake is ready to be sent. If the client has
   * to try again it is not, and the signature would fall to the loop.
   */
  boolean answerHello(long chain, long privateKey, byte[] received) {
    ByteBuf input = ByteBufAllocator.DEFAULT.directBuffer(received.length);
    ByteBuf output = null;
    try {
      output = ByteBufAllocator.DEFAULT.directBuffer(8 * REPLY_BYTES);
      bio = SSL.bioNewByteBuffer(ssl, REPLY_BYTES);
      SSL.setKeyMaterial(ssl, chain, privateKey);
      Progress progress = shakeHands(input.writeBytes(received), output);
      answer = ByteBufUtil.getBytes(output);
      return progress == Progress.NEEDS_INPUT
          && answer.length >= RANDOM_OFFSET + Long.BYTES
          && output.getLong(RANDOM_OFFSET) != RETRY_REQUEST;
    } catch (Exception refused) {
      SSL.clearError();
      return false;
    } finally {
      input.release();
      if (output != null) {
        output.release();
      }
    }
  }

  /** The answer to the hello, which this then forgets. */
  byte[] takeAnswer() {
    byte[] taken = answer;
    answer = new byte[0];
    return taken;
  }

  /** Consumes records of the handshake, and appends what is to be sent. */
  Progress shakeHands(ByteBuf input, ByteBuf output) throws SystemException {
    while (true) {
      offer(input);
      int result = SSL.doHandshake(ssl);
      consumed(input);
      if (result > 0 || SSL.getError(ssl, result) != SSL.SSL_ERROR_WANT_WRITE) {
        Progress progress = progressOf(result);
        takeReply(output);
        return progress;
      }
      takeReply(output);
    }
  }

  /** Decrypts at most one record. BoringSSL keeps the start of a record that is not whole. */
  Progress read(ByteBuf input, ByteBuf plain) throws SystemException {
    offer(input);
    int result = SSL.readFromSSL(ssl, addressOf(plain, plain.writerIndex()), plain.writableBytes());
    consumed(input);
    if (result > 0) {
      plain.writerIndex(plain.writerIndex() + result);
    }
    return progressOf(result);
  }

  /** Appends one record with this many bytes of the plain text, after any ticket or key update. */
  void write(ByteBuf plain, int bytes, ByteBuf output) throws SystemException {
    long address = addressOf(plain, plain.readerIndex());
    produce(output, () -> SSL.writeToSSL(ssl, address, bytes));
    plain.skipBytes(bytes);
  }

  /** Appends close_notify. Reading goes on. */
  void endOutput(ByteBuf output) throws SystemException {
    // 0 means that it is sent, and that the peer's has not come yet.
    produce(output, () -> SSL.shutdownSSL(ssl) >= 0 ? 1 : -1);
  }

  /** Appends what BoringSSL has written while it read. After a failure, that is the alert. */
  void takeReply(ByteBuf output) {
    int bytes = SSL.bioLengthNonApplication(bio);
    if (bytes > 0) {
      output.ensureWritable(bytes);
      SSL.bioSetByteBuffer(bio, addressOf(output, output.writerIndex()), bytes, true);
      output.writerIndex(output.writerIndex() + SSL.bioFlushByteBuffer(bio));
    }
  }

  static long addressOf(ByteBuf buffer, int index) {
    if (buffer.hasMemoryAddress()) {
      return buffer.memoryAddress() + index;
    }
    ByteBuffer view = buffer.internalNioBuffer(0, buffer.capacity());
    return Buffer.address(view) + view.position() + index;
  }

  /** Repeats a call that writes, with more room each time, until it has written everything. */
  private void produce(ByteBuf output, IntSupplier call) throws SystemException {
    while (true) {
      SSL.bioSetByteBuffer(
          bio, addressOf(output, output.writerIndex()), output.writableBytes(), true);
      int end = output.writerIndex() + output.writableBytes();
      int result = call.getAsInt();
      output.writerIndex(end - SSL.bioLengthByteBuffer(bio));
      if (result > 0) {
        return;
      }
      if (SSL.getError(ssl, result) != SSL.SSL_ERROR_WANT_WRITE) {
        throw failure();
      }
      output.ensureWritable(REPLY_BYTES);
    }
  }

  // The binding keeps a buffer's address after a call, so every call must first set its own.
  private void offer(ByteBuf input) {
    SSL.bioSetByteBuffer(bio, addressOf(input, input.readerIndex()), input.readableBytes(), false);
  }

  private void consumed(ByteBuf input) {
    input.readerIndex(input.writerIndex() - SSL.bioLengthByteBuffer(bio));
  }

  private Progress progressOf(int result) throws SystemException {
    if (result > 0) {
      return Progress.DONE;
    }
    int status = SSL.getError(ssl, result);
    if (status == SSL.SSL_ERROR_WANT_READ) {
      return Progress.NEEDS_INPUT;
    }
    if (status == SSL.SSL_ERROR_ZERO_RETURN) {
      return Progress.ENDED;
    }
    throw failure();
  }

  /** Empties the thread's queue of errors, which Netty's own engines on this thread share. */
  private static SystemException failure() {
    int outermost = 0;
    for (int each; (each = SSL.getLastErrorNumber()) != 0; ) {
      outermost = each;
    }
    String error = SSL.getErrorString(outermost);
    return TlsErrors.ofBoringSsl(error.substring(error.lastIndexOf(':') + 1));
  }
}
