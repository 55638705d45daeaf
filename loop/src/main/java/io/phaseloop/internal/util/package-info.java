/**
 * Small helpers that know nothing of loops: containers, time arithmetic, async scopes and access to
 * the JDK. Not API.
 */
@NullMarked
package io.phaseloop.internal.util;

import org.jspecify.annotations.NullMarked;
