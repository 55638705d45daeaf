/** What {@code ./soak} runs: mixed work with random cancels, and a watch on what it leaves. */
@NullMarked
package io.phaseloop.soak;

import org.jspecify.annotations.NullMarked;
