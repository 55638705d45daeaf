/** The threads and queues behind the worker pool's lanes. */
@NullMarked
package io.phaseloop.internal.pool;

import org.jspecify.annotations.NullMarked;
