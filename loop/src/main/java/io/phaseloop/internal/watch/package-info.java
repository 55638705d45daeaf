/** The stall watchdog, and the naming of callbacks. */
@NullMarked
package io.phaseloop.internal.watch;

import org.jspecify.annotations.NullMarked;
