/** What a sink that sends files needs from {@code fs}. Not exported. */
@NullMarked
package io.phaseloop.fs.internal;

import org.jspecify.annotations.NullMarked;
