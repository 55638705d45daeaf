/** TCP, TLS and HTTP servers on one thread, beside Node, Vert.x and a bare Netty handler. */
@NullMarked
package io.phaseloop.bench.net;

import org.jspecify.annotations.NullMarked;
