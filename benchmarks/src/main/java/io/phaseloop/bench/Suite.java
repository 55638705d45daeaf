package io.phaseloop.bench;

/** Measurements that print one Markdown table, or nothing if the settings select none of them. */
public interface Suite {
  void run(Settings settings) throws Exception;
}
