/** Services that the adapter provides. Not API. */
@NullMarked
package io.phaseloop.rxjava.internal;

import org.jspecify.annotations.NullMarked;
