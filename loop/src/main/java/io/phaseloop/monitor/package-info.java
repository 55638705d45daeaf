/** A loop's figures: utilisation, queues, time per phase and delay. Any thread may read them. */
@NullMarked
package io.phaseloop.monitor;

import org.jspecify.annotations.NullMarked;
