/**
 * What the modules and the adapters build on the root package: the way to a loop's engine and pool,
 * range checks, and the schedulers' tasks and workers. Not API.
 */
@NullMarked
package io.phaseloop.internal.support;

import org.jspecify.annotations.NullMarked;
