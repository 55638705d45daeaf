/** Netty's transports, as the poll phase drives them. Not API. */
@NullMarked
package io.phaseloop.internal.io;

import org.jspecify.annotations.NullMarked;
