/** Writes measured tables into the performance page, and draws its chart. */
@NullMarked
package io.phaseloop.bench.page;

import org.jspecify.annotations.NullMarked;
