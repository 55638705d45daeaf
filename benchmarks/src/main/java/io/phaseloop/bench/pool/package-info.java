/** The worker pool, files, crypto and zlib beside their peers. */
@NullMarked
package io.phaseloop.bench.pool;

import org.jspecify.annotations.NullMarked;
