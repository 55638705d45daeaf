/** Compression with the JDK's zlib, in the pool. Start at {@link io.phaseloop.zlib.Zlib}. */
@NullMarked
package io.phaseloop.zlib;

import org.jspecify.annotations.NullMarked;
