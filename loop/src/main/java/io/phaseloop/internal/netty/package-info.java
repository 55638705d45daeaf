/** The engine as a Netty event loop. Not API. */
@NullMarked
package io.phaseloop.internal.netty;

import org.jspecify.annotations.NullMarked;
