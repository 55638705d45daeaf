/** Small single-threaded containers and time arithmetic. Not API. */
@NullMarked
package io.phaseloop.internal.util;

import org.jspecify.annotations.NullMarked;
