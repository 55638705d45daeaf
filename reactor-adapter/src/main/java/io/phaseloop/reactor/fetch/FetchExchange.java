package io.phaseloop.reactor.fetch;

import static io.netty.handler.codec.http.HttpHeaderNames.ACCEPT_ENCODING;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.RANGE;
import static io.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;
import static io.netty.handler.codec.http.HttpHeaderNames.USER_AGENT;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.Timer;
import io.phaseloop.http.Headers;
import io.phaseloop.http.Url;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.net.internal.ClientChannels;
import io.phaseloop.stream.ReadableStream;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.NettyOutbound;
import reactor.netty.NettyPipeline;
import reactor.netty.http.client.HttpClientRequest;
import reactor.netty.http.client.HttpClientResponse;

/**
 * One request and its response. The loop's thread owns it, and Reactor Netty signals there.
 *
 * <p>It takes whatever Reactor Netty has read and copies it at once, so a body that is forgotten
 * holds no pooled buffer. While the body's buffer is full, the channel does not read, does not keep
 * the loop alive, and refers to the body only weakly, so that the collector can tell it is unused.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a close.
final class FetchExchange extends BaseSubscriber<ByteBuf> {
  private final Engine engine;
  private final Url url;
  private final FetchOptions options;
  private final boolean redirected;

  // Each is null before it is needed.
  private @Nullable Agent agent;
  private @Nullable Channel channel;
  private @Nullable ConnectionWatch watch;
  private @Nullable Upload upload;
  private @Nullable Timer deadline;
  private @Nullable Registration aborting;
  private Cleaner.@Nullable Cleanable whenForgotten;

  /** Null once it is settled. */
  private @Nullable Resolvers<Response> outcome = Promise.withResolvers();

  /** Null while its buffer is full. */
  private @Nullable Body body;

  /** Null until its buffer is first full. */
  private @Nullable WeakReference<Body> weakBody;

  private boolean sawInterim;
  private boolean answered;
  private boolean over;

  FetchExchange(Engine engine, Url url, FetchOptions options, boolean redirected) {
    this.engine = engine;
    this.url = url;
    this.options = options;
    this.redirected = redirected;
  }

  Promise<Response> start() {
    Promise<Response> promise = requireNonNull(outcome).promise();
    String stated = options.values.headers.get(CONTENT_LENGTH);
    long announced = stated == null ? Upload.UNSTATED : Long.parseLong(stated);
    Throwable refusal = refusal(announced);
    if (refusal != null) {
      Upload.discard(options.values.stream);
      fail(refusal);
      return promise;
    }
    body = new Body(this); // Made here, to see the caller's async locals.
    Mono<Void> uploaded =
        options.values.stream == null ? null : startUpload(options.values.stream, announced);
    AbortSignal signal = options.values.signal;
    aborting = signal == null ? null : signal.onAbort(this::abort);
    agent = Agent.forCall(engine, url, options);
    agent
        .client
        .request(HttpMethod.valueOf(options.values.method))
        .uri(url.pathname() + url.search())
        .send((request, out) -> connected(request, out, uploaded))
        .response(
            (head, content) -> {
              headArrived(head);
              return content;
            })
        .subscribe(this);
    return promise;
  }

  private @Nullable Throwable refusal(long announced) {
    if (options.values.signal != null && options.values.signal.isAborted()) {
      return options.values.signal.reason();
    }
    ReadableStream<ByteBuffer> source = options.values.stream;
    if (source != null) {
      return source.error() == null && source.isReadableEnded()
          ? new IllegalStateException("The body's stream has been read already. Open a new one")
          : null;
    }
    int length = options.values.bytes == null ? 0 : options.values.bytes.remaining();
    return announced == Upload.UNSTATED || announced == length
        ? null
        : Failures.wrongLength(announced, Integer.toString(length), url);
  }

  /** Pipes before there is a connection, so that a source that fails meanwhile fails the call. */
  private Mono<Void> startUpload(ReadableStream<ByteBuffer> source, long announced) {
    Sinks.Empty<Void> sent = Sinks.empty();
    upload = new Upload(this, url, announced);
    source
        .pipeTo(upload)
        .whenSettled(
            done -> {
              awaitServer();
              sent.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
            },
            this::fail);
    return sent.asMono();
  }

  /** The result never fails: a failure ends the exchange, which cancels it. */
  private Mono<Void> connected(
      HttpClientRequest request, NettyOutbound out, @Nullable Mono<Void> uploaded) {
    Channel connection = ((Connection) request).channel();
    if (over) {
      connection.close();
      return Mono.never();
    }
    channel = connection;
    ConnectionWatch own = ConnectionWatch.of(connection);
    own.exchange = this;
    watch = own;
    connection.config().setAutoRead(true); // An answer may come before the request is over.
    setHeaders(request.requestHeaders());
    boolean ready = own.secured || url.protocol().equals("http:");
    return (ready
            ? send(out, connection, uploaded)
            : secure(connection, own).then(Mono.defer(() -> send(out, connection, uploaded))))
        .onErrorResume(
            error -> {
              broke(error, "write");
              return Mono.never();
            });
  }

  private void setHeaders(HttpHeaders headers) {
    headers.remove(USER_AGENT).remove(TRANSFER_ENCODING);
    headers.setAll(options.values.headers).set(HOST, url.host());
    addIfAbsent(headers, USER_AGENT, "phaseloop");
    // A range of compressed data could not be decompressed.
    addIfAbsent(headers, ACCEPT_ENCODING, headers.contains(RANGE) ? "identity" : Codings.ACCEPTED);
    if (options.values.impliedType != null) {
      addIfAbsent(headers, CONTENT_TYPE, options.values.impliedType);
    }
    if (options.values.stream != null && !headers.contains(CONTENT_LENGTH)) {
      headers.set(TRANSFER_ENCODING, "chunked");
    }
  }

  private static void addIfAbsent(HttpHeaders headers, CharSequence name, String value) {
    if (!headers.contains(name)) {
      headers.add(name, value);
    }
  }

  private Mono<Void> secure(Channel connection, ConnectionWatch own) {
    allow(Agent.CONNECT_LIMIT, Failures.CONNECT_TIMEOUT, "no TLS handshake");
    return Mono.create(
        sink ->
            ClientChannels.tls(options.values.tls)
                .secure(connection, NettyPipeline.HttpCodec, Agent.hostOf(url), url.port())
                .whenSettled(
                    done -> {
                      own.secured = true;
                      sink.success();
                    },
                    error -> broke(error, "connect")));
  }

  /** Reactor Netty writes what is left of the request when the result completes. */
  private Mono<Void> send(NettyOutbound out, Channel connection, @Nullable Mono<Void> uploaded) {
    if (uploaded != null) {
      awaitSource();
      return out.then().doOnSuccess(head -> beginUpload(connection)).then(uploaded);
    }
    awaitServer();
    return options.values.bytes == null
        ? Mono.empty()
        : out.send(Mono.just(Unpooled.wrappedBuffer(options.values.bytes.duplicate()))).then();
  }

  private void beginUpload(Channel connection) {
    if (upload != null) {
      upload.begin(connection);
    }
  }

  /** The next move is the server's: to take the request, or to answer it. */
  void awaitServer() {
    if (!answered) {
      allow(options.values.headersTimeout, "UND_ERR_HEADERS_TIMEOUT", "no response");
    }
  }

  /** The next move is that of the request's body, which may take as long as it likes. */
  void awaitSource() {
    if (!answered) {
      stopDeadline();
    }
  }

  void interim(int status) {
    sawInterim = true;
    if (status == 101 || status < 100) {
      fail(Failures.of("EPROTO", "the status " + status + " is no answer to this request", url));
    }
  }

  private void headArrived(HttpClientResponse head) {
    if (over) {
      return;
    }
    answered = true;
    awaitBody();
    requireNonNull(agent).noteKeepAlive(head.responseHeaders().get("keep-alive"));
    Headers headers = Headers.of(head.responseHeaders());
    Codings codings;
    try {
      codings = Codings.of(headers.get("content-encoding"), url);
    } catch (SystemException tooMany) {
      fail(tooMany);
      return;
    }
    requireNonNull(outcome)
        .resolve(
            new Response(url, redirected, head.status(), headers, codings, requireNonNull(body)));
    outcome = null;
    if (sawInterim && options.values.method.equals("HEAD")) {
      // Netty has paired the request with the interim response, and would wait for a body.
      cutOff();
      deliverEnd();
    }
  }

  @Override
  protected void hookOnNext(ByteBuf content) {
    Body target = currentBody();
    if (over || target == null || !content.isReadable()) {
      return;
    }
    if (deadline != null) {
      deadline.refresh();
    }
    if (!target.received(ByteBufUtil.getBytes(content))) {
      pause(target);
    }
  }

  @Override
  protected void hookOnComplete() {
    if (finish()) {
      deliverEnd();
    }
  }

  private void deliverEnd() {
    Body target = currentBody();
    if (target != null) {
      target.ended();
    }
  }

  @Override
  protected void hookOnError(Throwable error) {
    broke(error, channel == null ? "connect" : "read");
  }

  private void pause(Body full) {
    if (channel == null || body == null) {
      return;
    }
    if (weakBody == null) {
      weakBody = new WeakReference<>(full);
      whenForgotten = Forgotten.CLEANER.register(full, () -> engine.tryExecute(this::cancelBody));
    }
    body = null;
    stopDeadline();
    channel.config().setAutoRead(false);
    ClientChannels.setReferenced(channel, false);
  }

  void resume(Body reading) {
    if (channel != null && body == null) {
      body = reading;
      awaitBody();
      ClientChannels.setReferenced(channel, true);
      channel.config().setAutoRead(true);
    }
  }

  private @Nullable Body currentBody() {
    return body != null || weakBody == null ? body : weakBody.get();
  }

  private void awaitBody() {
    allow(options.values.bodyTimeout, "UND_ERR_BODY_TIMEOUT", "no more of the body");
  }

  private void allow(Duration limit, String code, String what) {
    stopDeadline();
    if (!limit.isZero() && !over) {
      Runnable expire =
          () -> fail(Failures.of(code, what + " in " + limit.toMillis() + " ms", url));
      deadline = Loop.current().setTimeout(expire, limit).unref();
    }
  }

  private void stopDeadline() {
    if (deadline != null) {
      deadline.cancel();
      deadline = null;
    }
  }

  /** Nobody wants the rest of the body. */
  void cancelBody() {
    cutOff();
  }

  void closed() {
    fail(Failures.closed(url, null));
  }

  void malformed(Throwable cause) {
    fail(Failures.malformed(cause, url));
  }

  void broke(Throwable error, String operation) {
    if (!over) {
      fail(Failures.coded(error, operation, url));
    }
  }

  /** Unlike a failure, it also drops what the body has buffered. */
  private void abort(Throwable reason) {
    Body target = outcome == null ? currentBody() : null;
    if (target != null) {
      target.destroy(reason);
    }
    fail(reason);
  }

  private void fail(Throwable error) {
    if (!cutOff()) {
      return;
    }
    Body target = currentBody();
    if (outcome != null) {
      outcome.reject(error);
    } else if (target != null) {
      target.broke(error);
    }
  }

  /** Ends the exchange early. Returns false if it is over already. */
  private boolean cutOff() {
    Channel connection = channel;
    if (!finish()) {
      return false;
    }
    dispose();
    if (connection != null) {
      connection.close();
    }
    return true;
  }

  /** Lets go of everything, before the connection can serve another. */
  private boolean finish() {
    if (over) {
      return false;
    }
    over = true;
    stopDeadline();
    if (aborting != null) {
      aborting.remove();
    }
    if (whenForgotten != null) {
      whenForgotten.clean(); // Or the cleaner would hold this, and so a resumed body, for ever.
    }
    if (watch != null) {
      watch.exchange = null;
    }
    if (channel != null && body == null) {
      ClientChannels.setReferenced(channel, true);
    }
    if (agent != null) {
      agent.callEnded();
    }
    if (upload != null) {
      upload.destroy();
    }
    channel = null;
    upload = null;
    return true;
  }

  /** Its thread starts only once some body has been full. */
  private static final class Forgotten {
    static final Cleaner CLEANER = Cleaner.create();
  }
}
