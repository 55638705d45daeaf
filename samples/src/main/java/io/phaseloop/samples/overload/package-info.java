/** The overload demo, and the open-loop client that the benchmarks share with it. */
@NullMarked
package io.phaseloop.samples.overload;

import org.jspecify.annotations.NullMarked;
