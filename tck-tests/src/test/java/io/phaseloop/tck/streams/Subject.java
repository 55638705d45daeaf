package io.phaseloop.tck.streams;

import java.util.function.Function;

/**
 * Something that the TCK verifies.
 *
 * @param verification makes the TCK's class of rules for it
 */
record Subject(String name, Nature nature, Function<Rig, Object> verification) {}
