/** The settings that users give as properties. */
@NullMarked
package io.phaseloop.internal.config;

import org.jspecify.annotations.NullMarked;
