/** Services that the adapter provides. Not API. */
@NullMarked
package io.phaseloop.reactor.internal;

import org.jspecify.annotations.NullMarked;
