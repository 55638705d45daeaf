package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.net.Socket;
import org.jspecify.annotations.Nullable;

/**
 * Makes HTTP servers on the loop that this thread is running, and throws {@link
 * IllegalStateException} if there is none.
 *
 * <pre>{@code
 * HttpServer server = Http.createServer((request, response) -> response.end("Hello\n"));
 * Promise<InetSocketAddress> listening = server.listen(port, "127.0.0.1");
 * }</pre>
 */
public final class Http {
  /**
   * Answers a request, now or later. What it throws gives a 500, as does an unhandled failure of
   * any work that it begins.
   */
  @FunctionalInterface
  public interface Handler {
    void handle(IncomingMessage request, ServerResponse response) throws Exception;
  }

  /**
   * Answers a request, and returns the promise of that work, or null. A failure gives a 500; a
   * success leaves the response as it is.
   */
  @FunctionalInterface
  public interface AsyncHandler {
    @Nullable Promise<?> handle(IncomingMessage request, ServerResponse response) throws Exception;
  }

  /**
   * Takes a connection over, and writes the answer itself. The socket begins with the bytes that
   * followed the request's head. What this throws fails the socket.
   */
  @FunctionalInterface
  public interface SocketHandler {
    void handle(IncomingMessage request, Socket socket) throws Exception;
  }

  private Http() {}

  /** A server that calls a handler with each request, once its head has arrived. */
  public static HttpServer createServer(Handler handler) {
    return createServer(HttpOptions.defaults(), handler);
  }

  /** Like {@link #createServer(Handler)}, with options. */
  public static HttpServer createServer(HttpOptions options, Handler handler) {
    requireNonNull(handler, "handler must not be null");
    return createAsyncServer(
        options,
        (request, response) -> {
          handler.handle(request, response);
          return null;
        });
  }

  /** Like {@link #createServer(Handler)}, for a handler that returns a promise. */
  public static HttpServer createAsyncServer(AsyncHandler handler) {
    return createAsyncServer(HttpOptions.defaults(), handler);
  }

  /** Like {@link #createAsyncServer(AsyncHandler)}, with options. */
  public static HttpServer createAsyncServer(HttpOptions options, AsyncHandler handler) {
    return new HttpServer(
        Engine.require("Http.createServer"),
        requireNonNull(options, "options must not be null"),
        requireNonNull(handler, "handler must not be null"));
  }
}
