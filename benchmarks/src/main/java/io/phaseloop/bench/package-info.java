/** Runs comparisons side by side and prints their ratios. */
@NullMarked
package io.phaseloop.bench;

import org.jspecify.annotations.NullMarked;
