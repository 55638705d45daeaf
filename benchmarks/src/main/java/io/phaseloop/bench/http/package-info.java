/** Servers under load from another process, on loopback. */
@NullMarked
package io.phaseloop.bench.http;

import org.jspecify.annotations.NullMarked;
