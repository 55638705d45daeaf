/** Servers and clients over TCP and Unix sockets: Node's {@code net}. Start at {@link Net}. */
@NullMarked
package io.phaseloop.net;

import org.jspecify.annotations.NullMarked;
