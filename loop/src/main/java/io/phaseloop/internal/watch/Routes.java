package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.CurrentRoute;
import io.phaseloop.internal.engine.CurrentRoute.Route;
import io.phaseloop.internal.engine.CurrentRoute.Source;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Scope;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the request that a loop's stack belongs to. An instance notes whose work the loop is doing
 * just before the stack is taken, and is used only if that is still so afterwards.
 */
public final class Routes {
  private static final int MOST_SEGMENTS = 6;
  private static final Pattern WORD = Pattern.compile("[a-zA-Z._-]{0,24}|v\\d{1,2}");
  private static final Pattern AUTHORITY = Pattern.compile("^[a-zA-Z]+://[^/?#]*");
  private static final Pattern QUERY = Pattern.compile("[?#]");

  /** The classes that enter a {@link Source}. */
  private static final String MARK = "io.phaseloop.reactor.internal.RouteMark";

  /** Calls a Reactor Netty handler, before the adapter has seen the request. */
  private static final String HANDLE = "reactor.netty.http.server.HttpServer$HttpServerHandle";

  /**
   * What these call may be another request's: they serve many subscribers or whoever subscribes, or
   * lend connections.
   */
  private static final Pattern SHARED =
      Pattern.compile(
          "reactor\\.core\\.publisher\\.(Sink|\\w*Processor|FluxPublish\\b|FluxReplay|MonoCache"
              + "|FluxRefCount|MonoCreate\\$|FluxCreate\\$"
              + "|FluxGroupBy\\$Unicast|FluxWindowPredicate\\$WindowFlux)"
              + "|reactor\\.(netty\\.internal\\.shaded\\.reactor\\.)?pool\\.AbstractPool\\$Borrower"
              + "|io\\.reactivex\\.rxjava3\\.(subjects|processors)\\."
              + "|io\\.netty\\.util\\.concurrent\\.DefaultPromise"
              + "|java\\.util\\.concurrent\\.CompletableFuture\\$");

  static final Set<String> SIGNALS = Set.of("onNext", "onError", "onComplete");

  private final Engine loop;
  private final CurrentRoute.Upcoming upcoming;
  private final @Nullable Source marked;
  private final @Nullable Object task;
  private final @Nullable Route ofMark;
  private final @Nullable Route ofTask;
  private final @Nullable Route ofScope;

  Routes(Engine loop) {
    this.loop = loop;
    upcoming = loop.currentRoute().upcoming();
    marked = loop.currentRoute().source();
    // The shared schedulers announce each task so that it can be interrupted, so this is free.
    task = loop.interrupts().running();
    ofMark = routeOf(marked);
    ofTask = routeOf(task);
    ofScope = routeOf(Scope.takerOf(loop.scope()));
  }

  /**
   * A stand-in for a pattern, where a server has none: the path, with a star for each segment that
   * is not a plain word, as most ids and tokens are not.
   */
  public static String ofTarget(String method, String target) {
    String path = QUERY.split(AUTHORITY.matcher(target).replaceFirst(""), 2)[0];
    String[] segments = path.split("/", MOST_SEGMENTS + 2);
    for (int i = 0; i < segments.length; i++) {
      segments[i] =
          i > MOST_SEGMENTS ? "**" : WORD.matcher(segments[i]).matches() ? segments[i] : "*";
    }
    return ofPattern(method, path.isEmpty() ? "/" : String.join("/", segments));
  }

  /** A client chooses the method, so only a plain word is kept. */
  public static String ofPattern(String method, String pattern) {
    return (WORD.matcher(method).matches() ? method : "*") + " " + pattern;
  }

  /** Whether the loop is still at the same request's work. */
  @SuppressWarnings("ReferenceEquality") // A request is the same one only by identity.
  boolean stillHolds() {
    return !upcoming.isKnown()
        && loop.currentRoute().source() == marked
        && loop.interrupts().running() == task
        && routeOf(Scope.takerOf(loop.scope())) == ofScope;
  }

  @Nullable Route of(StackTraceElement[] stack) {
    // From the top of the stack down. A shared class counts only if it has called the user's
    // callback or a subscriber. Otherwise the callback merely uses it, as to wait for a future.
    int callback = CallbackNames.callbackFrame(stack);
    boolean isSignalling = false;
    for (int i = 0; i < stack.length; i++) {
      String type = stack[i].getClassName();
      if (type.startsWith(MARK)) {
        return ofMark != null && !CopiedContexts.mayHaveLeft(marked, stack, i) ? ofMark : ofScope;
      } else if (type.equals(HANDLE)) {
        return upcoming;
      } else if ((i > callback || isSignalling) && SHARED.matcher(type).lookingAt()) {
        return null;
      }
      isSignalling |= SIGNALS.contains(stack[i].getMethodName());
    }
    return ofTask != null && !CopiedContexts.mayHaveLeft(task, stack, stack.length)
        ? ofTask
        : ofScope;
  }

  private static @Nullable Route routeOf(@Nullable Object work) {
    return ask(work, Source::route);
  }

  /** Null if the work is no {@link Source}, or cannot answer now. */
  static <T> @Nullable T ask(@Nullable Object work, Function<Source, @Nullable T> question) {
    try {
      return work instanceof Source source ? question.apply(source) : null;
    } catch (RuntimeException changing) {
      return null; // The pipeline belongs to another thread, and may be changing as we read it.
    }
  }
}
