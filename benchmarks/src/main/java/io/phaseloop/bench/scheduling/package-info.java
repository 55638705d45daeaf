/** Tasks, timers, ticks and promises, through each API. */
@NullMarked
package io.phaseloop.bench.scheduling;

import org.jspecify.annotations.NullMarked;
