/** An ordinary Spring Boot application. Only its pom names phaseloop. */
@NullMarked
package io.phaseloop.samples.webflux;

import org.jspecify.annotations.NullMarked;
