/** The engine: phases, queues and sleep. Not API. */
@NullMarked
package io.phaseloop.internal.engine;

import org.jspecify.annotations.NullMarked;
