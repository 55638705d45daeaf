/** Files, read and written in the worker pool. */
@NullMarked
package io.phaseloop.fs;

import org.jspecify.annotations.NullMarked;
