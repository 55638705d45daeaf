/** RxJava on phaseloop. Start at {@link io.phaseloop.rxjava.LoopRxSchedulers}. */
@NullMarked
package io.phaseloop.rxjava;

import org.jspecify.annotations.NullMarked;
