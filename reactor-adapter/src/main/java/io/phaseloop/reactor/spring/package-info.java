/** Spring Boot's auto-configuration, which needs no code of the application's. */
@NullMarked
package io.phaseloop.reactor.spring;

import org.jspecify.annotations.NullMarked;
