/** Records what loops and pool threads do, and writes it as a trace or a picture. */
@NullMarked
package io.phaseloop.internal.timeline;

import org.jspecify.annotations.NullMarked;
