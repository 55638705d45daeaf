/** Node's {@code fetch}, on Reactor Netty's client. */
@NullMarked
package io.phaseloop.reactor.fetch;

import org.jspecify.annotations.NullMarked;
