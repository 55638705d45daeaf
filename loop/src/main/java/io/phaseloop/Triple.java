package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** The values of three promises; see {@link Promise#all(Promise, Promise, Promise)}. */
public record Triple<
    A extends @Nullable Object, B extends @Nullable Object, C extends @Nullable Object>(
    A first, B second, C third) {}
