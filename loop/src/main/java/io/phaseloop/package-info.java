/** The event loop, its timers and promises. Start at {@link io.phaseloop.Loop}. */
@NullMarked
package io.phaseloop;

import org.jspecify.annotations.NullMarked;
