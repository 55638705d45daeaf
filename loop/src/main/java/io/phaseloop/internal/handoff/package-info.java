/** How other threads hand work to a loop, and wake it. Not API. */
@NullMarked
package io.phaseloop.internal.handoff;

import org.jspecify.annotations.NullMarked;
