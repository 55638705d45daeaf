/** Async functions, beside promise chains, Node and Vert.x's virtual threads. */
@NullMarked
package io.phaseloop.bench.async;

import org.jspecify.annotations.NullMarked;
