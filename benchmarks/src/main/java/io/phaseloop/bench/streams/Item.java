package io.phaseloop.bench.streams;

/** A small object. */
record Item(int value) {}
