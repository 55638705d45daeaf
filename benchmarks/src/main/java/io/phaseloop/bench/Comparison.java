package io.phaseloop.bench;

import java.util.ArrayList;
import java.util.List;

/** One piece of work, done by phaseloop and by its peers. */
public record Comparison(String work, Contender ours, List<Peer> peers) {
  /** The target is how many times faster phaseloop should be; zero if there is none. */
  public record Peer(String name, Contender contender, double target) {}

  public static Comparison of(String work, Contender ours) {
    return new Comparison(work, ours, List.of());
  }

  public Comparison against(String name, Contender peer) {
    return against(name, peer, 0);
  }

  public Comparison against(String name, Contender peer, double target) {
    List<Peer> more = new ArrayList<>(peers);
    more.add(new Peer(name, peer, target));
    return new Comparison(work, ours, List.copyOf(more));
  }
}
