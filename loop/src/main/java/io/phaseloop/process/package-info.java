/** Workers, child processes, signals, and the process's own standard streams. */
@NullMarked
package io.phaseloop.process;

import org.jspecify.annotations.NullMarked;
