/** Streams and their bridge: the cost of a chunk, and memory under backpressure. */
@NullMarked
package io.phaseloop.bench.streams;

import org.jspecify.annotations.NullMarked;
