package io.phaseloop.http;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.CodedError;
import io.phaseloop.Promise;
import io.phaseloop.internal.engine.CurrentRoute;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.FailureOwner;
import io.phaseloop.internal.engine.Shedder;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.watch.Routes;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * One request with its response, and what becomes of each when the other, the handler or the
 * connection fails. The loop's thread owns it.
 */
@SuppressWarnings("ReferenceEquality") // An error is the same one only by identity.
final class Exchange extends FailureOwner implements CurrentRoute.Source, CurrentRoute.Route {
  /** How deep an error is searched for a cause that is known already. Causes can form a ring. */
  private static final int MOST_CAUSES = 16;

  final HttpServer server;
  final Connection connection;
  final RequestHead head;
  final IncomingMessage request;
  final ServerResponse response;

  private @Nullable AbortController controller;

  /** Why the response cannot be completed. */
  private @Nullable Throwable cutOff;

  private @Nullable Throwable reported;
  private boolean owesContinue;
  private boolean keepAlive;

  /** Whether the connection has all that it will get of this response. */
  private boolean answered;

  // The watchdog reads these too.
  private boolean inHandler;
  @Nullable String pattern;

  /**
   * Also enters this exchange's scope, so that failures of the two streams and of the handler's
   * work come here. The caller restores the previous scope.
   */
  Exchange(HttpServer server, Connection connection, RequestHead head) {
    super(server.engine);
    server.engine.enterScope(Scope.withTaker(server.scope, this));
    this.server = server;
    this.connection = connection;
    this.head = head;
    this.owesContinue = head.expectsContinue;
    this.request = new IncomingMessage(this, head);
    this.response = new ServerResponse(this);
  }

  void callHandler() {
    inHandler = true;
    try {
      Promise<?> work = server.handler.handle(request, response);
      if (work != null) {
        work.whenSettled(value -> {}, this::fail);
      }
    } catch (Throwable thrown) {
      fail(thrown);
    } finally {
      inHandler = false;
    }
  }

  /**
   * Null once the request is answered. Work that outlives it, such as a connection that it opened,
   * may be serving other requests.
   */
  @Override
  public CurrentRoute.@Nullable Route route() {
    return inHandler || !answered ? this : null;
  }

  @Override
  public String routeName() {
    String given = pattern;
    return given != null
        ? Routes.ofPattern(request.method(), given)
        : Routes.ofTarget(request.method(), request.url());
  }

  /**
   * Answers 503 in the handler's place. A refused upgrade closes the connection, since its next
   * bytes may not be HTTP.
   */
  void shed(boolean isUpgrade) {
    if (isUpgrade) {
      response.setHeader("Connection", "close");
    }
    response.setStatus(503).setHeader("Retry-After", Shedder.RETRY_AFTER).end();
  }

  boolean isAnswered() {
    return answered;
  }

  boolean keepsAlive() {
    return keepAlive;
  }

  void answered() {
    answered = true;
    connection.schedule();
  }

  AbortSignal signal() {
    server.engine.checkThread("signal");
    if (controller == null) {
      controller = new AbortController();
      abortSignal();
    }
    return controller.signal();
  }

  /** Lets a client that waits for {@code 100 Continue} go on. */
  void askForBody() {
    if (owesContinue) {
      owesContinue = false;
      connection.output.buffer().add(HeadWriter.CONTINUE);
    }
  }

  void sendHead(
      int status, @Nullable String reason, ResponseFields headers, boolean closes, long length) {
    if (owesContinue && !request.isDestroyed() && (status < 300 || request.hasConsumer())) {
      askForBody();
    }
    boolean bodyRefused = !request.isComplete() && (owesContinue || request.isDestroyed());
    owesContinue = false;
    keepAlive = head.keepAlive && !closes && !bodyRefused && server.isListening();
    server.headWriter.write(connection.output.buffer(), status, reason, headers, keepAlive, length);
  }

  @Override
  protected boolean isOpen() {
    return response.isWritable();
  }

  /** The program has failed this request. What it has ended already is still sent. */
  @Override
  protected void fail(Throwable error) {
    report(error);
    if (!response.isWritableEnded()) {
      response.destroy(error);
    }
  }

  /**
   * The request's stream has failed, and pipes pass that error on. If it reaches a promise that
   * nobody handles, it fails this exchange.
   */
  void uploadFailed(Throwable error) {
    if (error != cutOff) {
      takeIfUnhandled(server.engine, new WeakReference<>(this), error);
    }
  }

  void responseDestroyed(@Nullable Throwable error) {
    if (error != null) {
      report(error);
    }
    if (answered) {
      return;
    }
    Throwable cause = error != null ? error : Connection.aborted();
    cutOff(cause);
    if (error != null && !response.headersSent()) {
      sendHead(isTooLarge(error) ? 413 : 500, null, new ResponseFields(), false, 0);
    } else {
      connection.cut(response);
    }
    abortSignal();
    connection.schedule();
  }

  /** The connection is over for this request, through no fault of the program. */
  void abandon(Throwable error) {
    boolean wasAnswered = answered;
    if (wasAnswered && request.isComplete()) {
      request.skipIfUnread();
      return;
    }
    cutOff(error);
    owesContinue = false;
    if (!wasAnswered) {
      response.destroy(error);
    }
    request.skipIfUnread();
    abortSignal();
  }

  /**
   * Marks the response as impossible to complete, and destroys the request unless it has arrived
   * whole.
   */
  private void cutOff(Throwable error) {
    answered = true;
    cutOff = cutOff == null ? error : cutOff;
    server.engine.faults().excuse(error);
    if (!request.isComplete()) {
      request.destroy(error);
    }
  }

  private void abortSignal() {
    if (controller != null && cutOff != null) {
      controller.abort(cutOff);
      server.engine.faults().excuse(controller.signal().reason());
    }
  }

  private void report(Throwable error) {
    server.engine.faults().excuse(error);
    if (!isKnown(error) && !isTooLarge(error) && !isCutByLoopEnd(error)) {
      reported = error;
      server.report(request, error);
    }
  }

  private boolean isKnown(Throwable error) {
    Throwable cause = error;
    for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++) {
      if (cause == reported || cause == cutOff) {
        return true;
      }
      cause = cause.getCause();
    }
    return false;
  }

  private boolean isCutByLoopEnd(Throwable error) {
    return server.engine.lifecycle().isClosing()
        && error instanceof CodedError coded
        && coded.code().equals("ERR_STREAM_PREMATURE_CLOSE");
  }

  private boolean isTooLarge(Throwable error) {
    return error == request.error()
        && error instanceof CodedError coded
        && coded.code().equals(IncomingMessage.TOO_LARGE);
  }

  /**
   * The loop keeps the action for as long as the error is reachable, and the exchange refers to the
   * error. A strong reference to the exchange would keep both for ever.
   */
  private static void takeIfUnhandled(
      Engine engine, WeakReference<Exchange> held, Throwable error) {
    engine
        .faults()
        .excuse(
            error,
            unhandled -> {
              Exchange exchange = held.get();
              if (exchange != null) {
                engine.nextTick(() -> exchange.fail(unhandled));
              }
            });
  }
}
