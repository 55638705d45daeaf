/**
 * The source of every Java example in README.md and docs/.
 *
 * <p>Each class here has a {@code public static void main(String[])}, which the build runs with one
 * argument: an empty directory for its files. It must return, and leave nothing running or
 * installed. Each {@code java} block of a page must stand in one of these classes, line for line
 * apart from indentation. An {@code output} block must be part of what is printed by the class of
 * the {@code java} block before it.
 */
@NullMarked
package io.phaseloop.samples.docs;

import org.jspecify.annotations.NullMarked;
