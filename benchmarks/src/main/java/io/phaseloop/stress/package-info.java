/** jcstress tests of the hand-offs between a loop and other threads. {@code ./stress} runs them. */
@NullMarked
package io.phaseloop.stress;

import org.jspecify.annotations.NullMarked;
