/** What the packages above {@code io.phaseloop} share. Not exported. */
@NullMarked
package io.phaseloop.support;

import org.jspecify.annotations.NullMarked;
