/**
 * The Reactive Streams side of the bridge to streams: demand, and the hand-off between threads. Not
 * API.
 */
@NullMarked
package io.phaseloop.internal.bridge;

import org.jspecify.annotations.NullMarked;
