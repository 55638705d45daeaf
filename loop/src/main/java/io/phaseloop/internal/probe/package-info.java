/** How monitors and tests follow what a loop does. Not API. */
@NullMarked
package io.phaseloop.internal.probe;

import org.jspecify.annotations.NullMarked;
