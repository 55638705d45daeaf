/** Replays small programs whose callback order on Node.js is known. */
@NullMarked
package io.phaseloop.tck.order;

import org.jspecify.annotations.NullMarked;
