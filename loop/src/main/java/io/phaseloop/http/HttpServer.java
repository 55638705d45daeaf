package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.engine.Shedder;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.net.Server;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Serves HTTP/1.1 and 1.0: Node's {@code http.Server}. It belongs to its loop.
 *
 * <p>A client cannot end the loop. A handler's failure goes to {@link #onRequestError}; a reset, a
 * malformed request or a timeout goes to {@link #onConnectionError}.
 */
public final class HttpServer extends Server {
  private record Failure(IncomingMessage request, Throwable error) {}

  final Engine engine;
  final HttpOptions options;
  final Http.AsyncHandler handler;
  final Connections open;
  final HeadWriter headWriter;
  final RequestDecoder.Spare spareDecoder;
  final Field.Cache fieldCache = new Field.Cache();

  /** A connection needs a batch only until it flushes, so the connections pass this one around. */
  @Nullable WriteBatch spareBatch;

  /** What each handler starts with, whatever an earlier request has set. */
  final @Nullable Scope scope = Scope.current();

  private final Listeners<Failure> failureListeners = new Listeners<>();
  private final Map<String, Http.SocketHandler> upgrades =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private Http.@Nullable SocketHandler tunnel;
  private @Nullable Shedder shedder;
  private Predicate<String> isExempt = target -> true;

  HttpServer(Engine engine, HttpOptions options, Http.AsyncHandler handler) {
    super(options.values.socket);
    this.engine = engine;
    this.options = options;
    this.handler = handler;
    this.open = new Connections(engine, options);
    this.headWriter = new HeadWriter(engine, options);
    this.spareDecoder = new RequestDecoder.Spare(options.values.maxHeaderSize);
    onConnection(socket -> new Connection(this, socket).start());
    onClose(open::stopIfEmpty);
    onClose(headWriter::dropDate);
    LoadShedding configured = LoadShedding.configured();
    if (configured != null) {
      shedLoad(configured);
    }
  }

  /**
   * Stops listening, and closes idle connections now and the others after their current response.
   * The promise waits for the last, upgraded sockets included; {@link #closeAllConnections()} cuts
   * that short.
   */
  @Override
  public Promise<Void> close() {
    Promise<Void> closed = super.close();
    closeIdleConnections();
    return closed;
  }

  /** Closes the connections that are neither sending a request nor waiting for a response. */
  public void closeIdleConnections() {
    engine.checkThread("HttpServer.closeIdleConnections");
    open.all().forEach(Connection::closeIfIdle);
  }

  /**
   * Listens for the failures of handlers and of responses, each told once. With no listener they
   * are logged as errors. A client that leaves is no such failure.
   */
  public Registration onRequestError(
      BiConsumer<? super IncomingMessage, ? super Throwable> listener) {
    Listener.checked(listener);
    Consumer<Failure> unpacking = each -> listener.accept(each.request(), each.error());
    return failureListeners.add(engine, "HttpServer.onRequestError", unpacking)::remove;
  }

  /**
   * Sets the handler for requests without a body that ask to upgrade to a protocol, such as {@code
   * websocket}. Any other request with an {@code Upgrade} header is an ordinary one.
   */
  public HttpServer setUpgradeHandler(String protocol, Http.SocketHandler handler) {
    engine.checkThread("HttpServer.setUpgradeHandler");
    upgrades.put(
        requireNonNull(protocol, "protocol must not be null"),
        requireNonNull(handler, "handler must not be null"));
    return this;
  }

  /** Sets the handler for {@code CONNECT} requests, which without one are answered with 501. */
  public HttpServer setConnectHandler(Http.SocketHandler handler) {
    engine.checkThread("HttpServer.setConnectHandler");
    tunnel = requireNonNull(handler, "handler must not be null");
    return this;
  }

  /**
   * While the loop is overloaded, answers the requests that have waited too long with 503 and
   * {@code Retry-After}, and calls no handler for them. It goes before the setting {@code
   * phaseloop.overload.max-delay}.
   */
  public HttpServer shedLoad(LoadShedding policy) {
    engine.checkThread("HttpServer.shedLoad");
    requireNonNull(policy, "policy must not be null");
    shedder = engine.backlog().shedder(policy.maxDelay().toNanos());
    isExempt = policy::isExempt;
    return this;
  }

  @Override
  public HttpServer setMaxConnections(int limit) {
    super.setMaxConnections(limit);
    return this;
  }

  @Override
  public HttpServer setBacklog(int connections) {
    super.setBacklog(connections);
    return this;
  }

  @Override
  public HttpServer ref() {
    super.ref();
    return this;
  }

  @Override
  public HttpServer unref() {
    super.unref();
    return this;
  }

  @Override
  public String toString() {
    return "Http" + super.toString();
  }

  /** Returns what {@link #sheds} needs to know of a new connection. */
  long accepted() {
    return shedder == null ? Shedder.OLD_CONNECTION : shedder.accepted();
  }

  boolean sheds(long connection, RequestHead head) {
    return shedder != null && shedder.sheds(connection, head.message.uri(), isExempt);
  }

  /** Who takes the connection over for this request, if anybody does. */
  Http.@Nullable SocketHandler socketHandler(RequestHead head) {
    if (head.isConnect()) {
      return tunnel;
    }
    if (upgrades.isEmpty()) {
      return null;
    }
    for (String protocol : head.upgrades()) {
      Http.SocketHandler taker = upgrades.get(protocol);
      if (taker != null) {
        return taker;
      }
    }
    return null;
  }

  void report(IncomingMessage request, Throwable error) {
    engine.nextTick(
        () -> {
          if (!failureListeners.emit(new Failure(request, error))) {
            log(request, error);
            engine.faults().overlooked(error);
          }
        });
  }

  /** BlockHound is told to allow this method. The query is left out, as it may hold secrets. */
  private static void log(IncomingMessage request, Throwable error) {
    System.getLogger("io.phaseloop.http")
        .log(Level.ERROR, request.method() + " " + request.path() + " failed", error);
  }
}
