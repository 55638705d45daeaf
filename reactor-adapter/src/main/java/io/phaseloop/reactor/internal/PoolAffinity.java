package io.phaseloop.reactor.internal;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/**
 * Makes a pool of Reactor's pair connections with borrowers of the same loop. R2DBC's pool is one,
 * and Reactor Netty's is a shaded copy. Thread-safe.
 *
 * <p>Such a pool has a queue of idle connections and one of borrowers. One thread at a time takes a
 * connection from the first, and then a borrower from the second. It has no setting for how to
 * choose, so we replace the two queues. Limits, timeouts, eviction and metrics remain the pool's.
 *
 * <p>A connection counts as belonging to the loop that gave it back, which is nearly always the one
 * that read its last reply. A wrong guess costs one hand-off.
 */
public final class PoolAffinity {
  /** By how many later borrowers one may be overtaken. */
  private static final int MAX_OVERTAKING = 32;

  private final Consumer<Loop> onMiss;
  private final Idle idle;
  private final Borrowers borrowers;

  /**
   * The loop of the connection that the pool has just taken, so that it next gets a borrower of
   * that loop. A stale value costs only a hand-off.
   */
  private @Nullable Loop offered;

  private PoolAffinity(Deque<Object> idle, Deque<Object> borrowers, Consumer<Loop> onMiss) {
    this.idle = new Idle(idle);
    this.borrowers = new Borrowers(borrowers);
    this.onMiss = onMiss;
  }

  /**
   * Does nothing if the pool has been changed already. It may be in use.
   *
   * @param onMiss hears of a loop whose borrower found only other loops' connections idle
   * @throws PrivateMember.UnreachableException if the pool is of a kind that we do not know
   */
  @SuppressWarnings("unchecked") // The queues hold the pool's own types, which we pass through.
  public static void install(Object pool, Consumer<Loop> onMiss) {
    boolean isNettys = PrivateMember.NETTY_POOL_IDLE.isIn(pool);
    VarHandle idleField =
        (isNettys ? PrivateMember.NETTY_POOL_IDLE : PrivateMember.POOL_IDLE).handle(pool);
    VarHandle borrowersField =
        (isNettys ? PrivateMember.NETTY_POOL_WAITING : PrivateMember.POOL_WAITING).handle(pool);
    synchronized (pool) {
      Deque<Object> idle = (Deque<Object>) idleField.getVolatile(pool);
      Deque<Object> borrowers = (Deque<Object>) borrowersField.getVolatile(pool);
      if (idle instanceof Idle || ((Disposable) pool).isDisposed()) {
        return;
      }
      // The pool marks itself as disposed by writing these fields, and that must stand.
      PoolAffinity affinity = new PoolAffinity(idle, borrowers, onMiss);
      if (borrowersField.compareAndSet(pool, borrowers, affinity.borrowers)) {
        idleField.compareAndSet(pool, idle, affinity.idle);
      }
    }
  }

  private static @Nullable Loop callingLoop() {
    Engine engine = Engine.current();
    return engine == null ? null : Engines.loopOf(engine);
  }

  /** A queue for each loop, behind those methods that the pool calls. */
  @SuppressWarnings("serial") // The pool is not serializable.
  private final class Idle extends ConcurrentLinkedDeque<Object> {
    private final Map<Loop, Deque<Object>> byLoop = new ConcurrentHashMap<>();

    /** The pool's former queue, which now holds what came back on no loop. */
    private final Deque<Object> others;

    Idle(Deque<Object> others) {
      this.others = others;
    }

    @Override
    public boolean offerFirst(Object connection) {
      return callersQueue().offerFirst(connection);
    }

    @Override
    public boolean offerLast(Object connection) {
      return callersQueue().offerLast(connection);
    }

    @Override
    public @Nullable Object pollFirst() {
      return take(true);
    }

    @Override
    public @Nullable Object pollLast() {
      return take(false);
    }

    @Override
    public boolean isEmpty() {
      return others.isEmpty() && byLoop.values().stream().allMatch(Deque::isEmpty);
    }

    @Override
    public int size() {
      return others.size() + byLoop.values().stream().mapToInt(Deque::size).sum();
    }

    /** The pool evicts idle connections through this iterator's {@code remove}. */
    @Override
    public Iterator<Object> iterator() {
      List<Deque<Object>> queues = new ArrayList<>(byLoop.values());
      Iterator<Deque<Object>> rest = queues.iterator();
      return new Iterator<>() {
        private Iterator<Object> current = others.iterator();
        private Iterator<Object> lastUsed = current;

        @Override
        public boolean hasNext() {
          while (!current.hasNext() && rest.hasNext()) {
            current = rest.next().iterator();
          }
          return current.hasNext();
        }

        @Override
        public Object next() {
          if (!hasNext()) {
            throw new NoSuchElementException();
          }
          lastUsed = current;
          return current.next();
        }

        @Override
        public void remove() {
          lastUsed.remove();
        }
      };
    }

    private Deque<Object> callersQueue() {
      Loop loop = callingLoop();
      return loop == null
          ? others
          : byLoop.computeIfAbsent(loop, none -> new ConcurrentLinkedDeque<>());
    }

    private @Nullable Object take(boolean first) {
      Loop wanted = borrowers.loopOfFirst();
      Object connection = wanted == null ? null : take(wanted, byLoop.get(wanted), first);
      if (connection != null) {
        return connection;
      }
      // Next best is one whose loop is unknown: it is filed under a loop when it comes back.
      connection = take(null, others, first);
      if (connection != null) {
        return connection;
      }
      for (Map.Entry<Loop, Deque<Object>> each : byLoop.entrySet()) {
        connection = take(each.getKey(), each.getValue(), first);
        if (connection != null) {
          if (wanted != null) {
            onMiss.accept(wanted);
          }
          return connection;
        }
      }
      return null;
    }

    private @Nullable Object take(
        @Nullable Loop loop, @Nullable Deque<Object> queue, boolean first) {
      offered = loop;
      return queue == null ? null : first ? queue.pollFirst() : queue.pollLast();
    }
  }

  /** Where a borrower asked, and how many had asked before it. */
  private record Ticket(Object borrower, @Nullable Loop loop, long number) {}

  /** One queue of tickets, behind those methods that the pool calls. */
  @SuppressWarnings("serial") // The pool is not serializable.
  private final class Borrowers extends ConcurrentLinkedDeque<Object> {
    private final Deque<Ticket> tickets = new ConcurrentLinkedDeque<>();
    private final AtomicLong issued = new AtomicLong();

    /** The pool's former queue. Those who joined it before the change, or during it, go first. */
    private final Deque<Object> earlier;

    Borrowers(Deque<Object> earlier) {
      this.earlier = earlier;
    }

    @Nullable Loop loopOfFirst() {
      Ticket first = tickets.peekFirst();
      return first == null ? null : first.loop();
    }

    @Override
    public boolean offerLast(Object borrower) {
      return tickets.offerLast(new Ticket(borrower, callingLoop(), issued.getAndIncrement()));
    }

    @Override
    public @Nullable Object pollFirst() {
      Loop loop = offered;
      offered = null;
      Object borrower = earlier.pollFirst();
      if (borrower == null && loop != null && loop != loopOfFirst()) {
        borrower = overtake(loop);
      }
      return borrower == null ? borrowerOf(tickets.pollFirst()) : borrower;
    }

    @Override
    public @Nullable Object pollLast() {
      Ticket last = tickets.pollLast();
      return last == null ? earlier.pollLast() : last.borrower();
    }

    @Override
    public boolean remove(Object borrower) {
      for (Ticket ticket : tickets) {
        if (ticket.borrower() == borrower) {
          return tickets.remove(ticket);
        }
      }
      return earlier.remove(borrower);
    }

    @Override
    public boolean isEmpty() {
      return tickets.isEmpty() && earlier.isEmpty();
    }

    @Override
    public int size() {
      return tickets.size() + earlier.size();
    }

    @SuppressWarnings("ModifyCollectionInEnhancedForLoop") // The queue is a concurrent one.
    private @Nullable Object overtake(Loop loop) {
      long limit = Long.MAX_VALUE;
      for (Ticket ticket : tickets) {
        limit = Math.min(limit, ticket.number() + MAX_OVERTAKING);
        if (ticket.number() > limit) {
          return null;
        }
        if (ticket.loop() == loop && tickets.remove(ticket)) {
          return ticket.borrower();
        }
      }
      return null;
    }

    private static @Nullable Object borrowerOf(@Nullable Ticket ticket) {
      return ticket == null ? null : ticket.borrower();
    }
  }
}
