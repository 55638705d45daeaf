/** Digests, key derivation and random bytes, computed in the worker pool. */
@NullMarked
package io.phaseloop.crypto;

import org.jspecify.annotations.NullMarked;
