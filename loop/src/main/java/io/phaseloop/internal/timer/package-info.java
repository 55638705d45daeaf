/**
 * A loop's clock and timers. Not API.
 *
 * <p>{@link Timers} is the way in, and runs the timers phase. It has two stores, each a {@code
 * TimerWheel}: its own, for Node's timers and those that Netty sets on the loop, and that of {@link
 * SharedTimers}, for the schedulers' timers and Netty's from other threads. A timer is a {@link
 * TimerNode}. The package knows its loop only as a {@link TimerHost}.
 *
 * <h2>Who may touch what</h2>
 *
 * <ul>
 *   <li>A wheel is not thread-safe and reads no clock. Times are nanoseconds since the loop was
 *       made, and sums saturate at {@code Nanos.NEVER}.
 *   <li>Only the loop's thread touches the loop's own store. Other threads post to its inbox.
 *   <li>Only the thread that holds the flag of {@code SharedTimers} touches the shared store. A
 *       thread that fails to get the flag posts its request to an inbox, which the next holder
 *       empties. No user's code runs under the flag.
 *   <li>A timer is shared or not from when it is first set. Its fields belong to the thread that
 *       sets it until it is handed over, and from then on to whoever may touch its store.
 *   <li>The exception is the timer's {@code retired} mark. Any thread may set it, and nobody clears
 *       it. A cancel is that mark and then a removal, which only frees the memory and the loop.
 *   <li>Every step allocates before it changes a store, so running out of memory loses no timer.
 * </ul>
 *
 * <h2>Races, and why they are harmless</h2>
 *
 * <ul>
 *   <li><b>A cancel from another thread against the firing.</b> The timer may have left the store
 *       already, and run all the same. {@code Timers.cancel} returns true only if it took the timer
 *       out itself, so a caller that must know treats false as "may be running".
 *   <li><b>A cancel against a set that is still in an inbox.</b> Both post the timer itself, and
 *       whoever applies the request goes by the {@code retired} mark. So their order does not
 *       matter.
 *   <li><b>A set against the loop's going to sleep.</b> The loop announces when it will wake, and
 *       then looks at the inboxes and the earliest deadline again. A setter publishes its timer,
 *       and then reads that announcement. One sees the other, and the setter wakes the loop if its
 *       deadline is earlier.
 *   <li><b>A stale earliest deadline.</b> A cancel does not raise it, so the loop may wake for a
 *       timer that is gone. It is never too late, and nothing fires before its own deadline.
 *   <li><b>Sequence numbers.</b> Each store reads the other's last number without a lock. A stale
 *       one affects only the order of two timers that have the same deadline and were set at the
 *       same time on different threads.
 *   <li><b>A set against the loop's end.</b> The inbox either accepts the timer, which is then
 *       abandoned with the rest, or refuses it, and the setter is told.
 * </ul>
 */
@NullMarked
package io.phaseloop.internal.timer;

import org.jspecify.annotations.NullMarked;
