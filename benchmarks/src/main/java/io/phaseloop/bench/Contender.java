package io.phaseloop.bench;

/** One way of doing a piece of work, measured in a process of its own. */
public interface Contender {
  Score measure(Settings settings) throws Exception;
}
