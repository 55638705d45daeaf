/** What {@code ./demo} runs. */
@NullMarked
package io.phaseloop.samples;

import org.jspecify.annotations.NullMarked;
