/** Reactor on phaseloop. Start at {@link io.phaseloop.reactor.LoopSchedulers}. */
@NullMarked
package io.phaseloop.reactor;

import org.jspecify.annotations.NullMarked;
