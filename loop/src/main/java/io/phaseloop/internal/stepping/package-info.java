/** Runs a test's loop on a virtual clock. Not API. */
@NullMarked
package io.phaseloop.internal.stepping;

import org.jspecify.annotations.NullMarked;
