package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** The values of two promises; see {@link Promise#all(Promise, Promise)}. */
public record Pair<A extends @Nullable Object, B extends @Nullable Object>(A first, B second) {}
