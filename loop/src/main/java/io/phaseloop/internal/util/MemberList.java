package io.phaseloop.internal.util;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Members in the order they joined, each able to leave in constant time. Not thread-safe. Callers
 * walk a snapshot, so members may join and leave during the walk.
 */
public final class MemberList<T> {
  private @Nullable Entry<T> first;
  private @Nullable Entry<T> last;
  private @Nullable List<T> snapshot;
  private int size;

  public Entry<T> add(T member) {
    Entry<T> entry = new Entry<>(this, member);
    entry.previous = last;
    if (last == null) {
      first = entry;
    } else {
      last.next = entry;
    }
    last = entry;
    size++;
    snapshot = null;
    return entry;
  }

  /** The members of this moment. The list is shared until the next change: do not modify it. */
  public List<T> snapshot() {
    List<T> members = snapshot;
    if (members == null) {
      members = new ArrayList<>(size);
      for (Entry<T> entry = first; entry != null; entry = entry.next) {
        members.add(entry.member);
      }
      snapshot = members;
    }
    return members;
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  public void clear() {
    while (first != null) {
      first.remove();
    }
  }

  /** One member's place. */
  public static final class Entry<T> {
    private final T member;
    private @Nullable MemberList<T> list;
    private @Nullable Entry<T> previous;
    private @Nullable Entry<T> next;

    private Entry(MemberList<T> list, T member) {
      this.list = list;
      this.member = member;
    }

    /** Takes the member out; does nothing the second time. */
    public void remove() {
      MemberList<T> owner = list;
      if (owner == null) {
        return;
      }
      if (previous == null) {
        owner.first = next;
      } else {
        previous.next = next;
      }
      if (next == null) {
        owner.last = previous;
      } else {
        next.previous = previous;
      }
      owner.size--;
      owner.snapshot = null;
      list = null;
      previous = null;
      next = null;
    }
  }
}
