package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The listeners of one event, with Node's rules for {@code emit}. Only {@link Shared} is
 * thread-safe.
 */
public class Listeners<T extends @Nullable Object> {
  private final MemberList<Member> members = new MemberList<>();

  /**
   * Adds a listener that belongs to a loop.
   *
   * @param operation the public method, for the error if this is not the loop's thread
   */
  public final Listener<T> add(Engine engine, String operation, Consumer<? super T> callback) {
    return new Member(engine, operation, callback, false);
  }

  /**
   * Adds a listener that belongs to no loop: it sees the async locals of whoever emits.
   *
   * @param once whether it is removed just before its first call
   */
  public final Listener<T> addUnbound(Consumer<? super T> callback, boolean once) {
    return new Member(null, "", callback, once);
  }

  /** Removes the latest listener with this callback, if there is one. */
  public final void remove(Consumer<? super T> callback) {
    List<Member> now = snapshot();
    for (int i = now.size() - 1; i >= 0; i--) {
      if (now.get(i).callback.equals(callback)) {
        now.get(i).remove();
        return;
      }
    }
  }

  /**
   * Calls the listeners that there are now, in order. One that throws skips the rest.
   *
   * @return whether there were any
   */
  public final boolean emit(T value) {
    return emit(value, null);
  }

  /** Like {@link #emit(Object)}, for a source that was made in this scope. */
  public final boolean emit(T value, @Nullable Scope sourceScope) {
    List<Member> now = snapshot();
    for (int i = 0; i < now.size(); i++) {
      now.get(i).call(value, sourceScope);
    }
    return !now.isEmpty();
  }

  /**
   * Like {@link #emit(Object)}, for a source that must go on: an exception is reported to the loop.
   */
  public final boolean emitOrReport(Engine engine, T value) {
    try {
      return emit(value);
    } catch (Throwable thrown) {
      engine.report(thrown);
      return true;
    }
  }

  public final int size() {
    return members.size();
  }

  public final boolean isEmpty() {
    return members.isEmpty();
  }

  /** Runs after a listener has been removed. */
  protected void removed() {}

  List<Member> snapshot() {
    return members.isEmpty() ? List.of() : members.snapshot();
  }

  MemberList.Entry<Member> link(Member member) {
    return members.add(member);
  }

  void unlink(MemberList.Entry<Member> entry) {
    entry.remove();
  }

  /** Listeners that any thread may emit to. The lock is never held over a call. */
  public static final class Shared<T extends @Nullable Object> extends Listeners<T> {
    @Override
    synchronized List<Member> snapshot() {
      return super.snapshot();
    }

    @Override
    synchronized MemberList.Entry<Member> link(Member member) {
      return super.link(member);
    }

    @Override
    synchronized void unlink(MemberList.Entry<Member> entry) {
      super.unlink(entry);
    }
  }

  final class Member extends Listener<T> {
    private final MemberList.Entry<Member> entry;
    private final boolean once;
    private boolean spent;

    Member(@Nullable Engine engine, String operation, Consumer<? super T> callback, boolean once) {
      super(engine, operation, callback);
      this.once = once;
      this.entry = link(this);
    }

    @Override
    void detach() {
      unlink(entry);
      removed();
    }

    @Override
    void call(T value, @Nullable Scope sourceScope) {
      if (once) {
        // An outer emit may still have this listener in its snapshot.
        if (spent) {
          return;
        }
        spent = true;
        remove();
      }
      super.call(value, sourceScope);
    }
  }
}
