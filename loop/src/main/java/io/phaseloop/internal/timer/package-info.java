/** A loop's clock and timers. Not API. */
@NullMarked
package io.phaseloop.internal.timer;

import org.jspecify.annotations.NullMarked;
