/** What a protocol that is built on {@code net} needs from it. Not exported. */
@NullMarked
package io.phaseloop.net.internal;

import org.jspecify.annotations.NullMarked;
