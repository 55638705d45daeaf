package io.phaseloop.stream;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.internal.util.Throwables;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a stream's chunks in an async function, from {@link ReadableStream#iterate()}. It
 * belongs to the stream's loop.
 */
public final class StreamIteration<T> implements Iterable<T>, AutoCloseable {
  private final Reader reader;
  private final Runnable forgetAtEnd;
  private boolean iterated;

  /** Whether the function that began it ended first, so that another would miss the rest. */
  private boolean cutShort;

  StreamIteration(ReadableStream<T> stream) {
    forgetAtEnd =
        stream.engine.drain().asyncFunctions().require("iterate").atEnd(this::functionEnded);
    reader = new Reader(stream);
    reader.attach();
    reader.block();
  }

  /**
   * An iterator whose {@code hasNext} awaits, and throws the stream's error, checked or not.
   *
   * @throws IllegalStateException the second time
   */
  @Override
  public Iterator<T> iterator() {
    if (iterated) {
      throw new IllegalStateException("A stream can be iterated only once");
    }
    iterated = true;
    return reader;
  }

  /** Closes the stream and the stages before it, unless they have ended. */
  @Override
  public void close() {
    reader.source.engine.checkThread("Closing an iteration");
    forgetAtEnd.run();
    reader.stop();
  }

  private void functionEnded() {
    cutShort = reader.hasMoreToTell();
    close();
  }

  /** Holds the stream back except while the function waits for a chunk. */
  private final class Reader extends Outlet<T> implements Iterator<T> {
    private @Nullable Resolvers<Void> wait;
    private @Nullable T chunk;
    private @Nullable Throwable error;
    private boolean over;

    Reader(ReadableStream<T> source) {
      super(source);
    }

    @Override
    public boolean hasNext() {
      source.engine.checkThread("Iterating a stream");
      if (chunk == null && !over) {
        awaitChunk();
      }
      if (chunk != null) {
        return true;
      }
      if (cutShort) {
        throw new IllegalStateException(
            "The stream was closed because the async function that called iterate() has ended."
                + " Call iterate() in the function that has the loop");
      }
      forgetAtEnd.run();
      Throwable failure = error;
      if (failure != null) {
        error = null;
        await(Promise.reject(failure));
      }
      return false;
    }

    @Override
    public T next() {
      T taken = hasNext() ? chunk : null;
      if (taken == null) {
        throw new NoSuchElementException("The stream has ended");
      }
      chunk = null;
      return taken;
    }

    private void awaitChunk() {
      source.engine.drain().asyncFunctions().require("Iterating a stream");
      if (wait != null) {
        throw new IllegalStateException("Another function is waiting for this iteration's chunk");
      }
      Resolvers<Void> arrival = Promise.withResolvers();
      wait = arrival;
      unblock();
      try {
        await(arrival.promise());
      } finally {
        wait = null;
        block();
      }
    }

    private static void await(Promise<Void> promise) {
      try {
        promise.await();
      } catch (Exception e) {
        Throwables.rethrow(e);
      }
    }

    @Override
    void accept(T next) {
      chunk = next;
      block();
      wake();
    }

    @Override
    void settle(@Nullable Throwable failure) {
      over = true;
      error = failure;
      wake();
    }

    boolean hasMoreToTell() {
      return chunk != null || !over || error != null;
    }

    void stop() {
      if (chunk != null) {
        source.discard(chunk);
        chunk = null;
      }
      cancel();
      settle(null);
    }

    private void wake() {
      if (wait != null) {
        wait.resolve(null);
      }
    }
  }
}
