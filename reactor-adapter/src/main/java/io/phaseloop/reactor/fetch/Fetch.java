package io.phaseloop.reactor.fetch;

import static java.util.Objects.requireNonNull;

import io.phaseloop.CheckReturnValue;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.http.Url;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.reactor.fetch.FetchOptions.Redirect;
import java.util.Set;

/**
 * An HTTP/1.1 client for loops: Node's {@code fetch}. It needs Reactor Netty 1.3 or later, which
 * this library does not bring.
 *
 * <pre>{@code
 * FetchOptions order =
 *     FetchOptions.defaults()
 *         .method("POST")
 *         .header("Content-Type", "application/json")
 *         .body("{\"item\": \"tea\"}")
 *         .signal(AbortSignal.timeout(Duration.ofSeconds(30)));
 * return fetch(shop + "/orders?" + UrlSearchParams.empty().with("note", "hot & sweet"), order)
 *     .thenCompose(response -> response.text().then(text -> response.status() + " " + text))
 *     .thenAccept(System.out::println);
 * }</pre>
 *
 * <p>Call it on a loop. The connection is that loop's, and is kept for its next call. One that is
 * idle does not keep the loop alive.
 */
@CheckReturnValue
public final class Fetch {
  private static final int MOST_REDIRECTS = 20;
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

  private Fetch() {}

  /** A {@code GET} with the default options. */
  public static Promise<Response> fetch(String url) {
    return fetch(url, FetchOptions.defaults());
  }

  /**
   * Sends a request. The promise is fulfilled when the head of the response is there, whatever its
   * status. It is rejected with the reason of the signal, the error of the body's stream, {@code
   * ERR_INVALID_URL} or a {@link SystemException}: what Node has as the cause of "fetch failed".
   *
   * @throws IllegalArgumentException if a {@code GET} or a {@code HEAD} has a body
   */
  public static Promise<Response> fetch(String url, FetchOptions options) {
    requireNonNull(url, "url must not be null");
    requireNonNull(options, "options must not be null");
    Engine engine = Engine.require("Fetch.fetch");
    if (options.hasBody() && options.isGetOrHead()) {
      throw new IllegalArgumentException(
          "A " + options.values.method + " cannot have a body. Set a method, such as POST");
    }
    Url target;
    try {
      target = Url.parse(url);
    } catch (IllegalArgumentException invalid) {
      Upload.discard(options.values.stream);
      return Promise.reject(invalid);
    }
    return send(engine, target, options, 0);
  }

  private static Promise<Response> send(Engine engine, Url url, FetchOptions options, int hops) {
    return new FetchExchange(engine, url, options, hops > 0)
        .start()
        .thenCompose(
            response ->
                options.values.redirect != Redirect.MANUAL && REDIRECTS.contains(response.status())
                    ? follow(engine, response, options, hops)
                    : Promise.resolve(response));
  }

  /** The fetch standard's "HTTP-redirect fetch". */
  private static Promise<Response> follow(
      Engine engine, Response response, FetchOptions options, int hops) throws SystemException {
    int status = response.status();
    String location = response.headers().get("location");
    if (location == null && options.values.redirect == Redirect.FOLLOW) {
      return Promise.resolve(response);
    }
    response.close();
    if (location == null || options.values.redirect == Redirect.ERROR) {
      throw refusal(response, "the options allow none");
    }
    if (hops == MOST_REDIRECTS) {
      throw refusal(response, MOST_REDIRECTS + " have come before it");
    }
    if (status != 303 && options.values.stream != null) {
      throw refusal(response, "a body that is a stream cannot be sent again");
    }
    Url next = response.url().resolveHeader(location);
    boolean becomesGet =
        status == 303
            ? !options.isGetOrHead()
            : status < 303 && options.values.method.equals("POST");
    FetchOptions kept = becomesGet ? options.asGet() : options;
    boolean sameOrigin = next.origin().equals(response.url().origin());
    return send(engine, next, sameOrigin ? kept : kept.withoutCredentials(), hops + 1);
  }

  private static SystemException refusal(Response response, String reason) {
    return Failures.of(
        "ERR_HTTP_REDIRECT",
        "the redirect %d is not followed, since %s".formatted(response.status(), reason),
        response.url());
  }
}
