package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Random programs fare on loops as on the stock schedulers: they finish, see the same interrupts
 * and refusals, run their timers in the same order, and keep no more memory or threads. {@code
 * -Ddifferential.programs} tries more, and {@code -Ddifferential.seed} is the seed of the first.
 */
final class DifferentialProgramTest {
  private static final long SEED = Long.getLong("differential.seed", 20_270_104);
  private static final int PROGRAMS = Integer.getInteger("differential.programs", 30);

  @AutoClose private final Fixture fixture = new Fixture();

  @Test
  @Timeout(value = 24, unit = HOURS) // Each run has its own limit, so that any number may be tried.
  void randomProgramsFareAsOnTheStockSchedulers() {
    // RxJava reports the tasks that it refuses after a shutdown.
    fixture.errors(Library.RXJAVA);
    for (int i = 0; i < PROGRAMS; i++) {
      Program program = Program.of(SEED + i);
      List<List<String>> stock = run(program, false);
      List<List<String>> ours = run(program, true);
      for (int step = 0; step < stock.size(); step++) {
        assertThat(ours.get(step)).as("step %d of %s", step, program).isEqualTo(stock.get(step));
      }
    }
  }

  /** What each step noted. */
  private static List<List<String>> run(Program program, boolean onLoops) {
    String where = onLoops ? "On loops" : "On stock";
    List<List<String>> notes = new ArrayList<>();
    try (ProgramRun run = new ProgramRun(onLoops)) {
      assertTimeoutPreemptively(
          Waits.LIMIT.multipliedBy(3),
          () -> program.steps().forEach(step -> notes.add(run.perform(step))));
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "%s, step %d failed with %s\nin %s".formatted(where, notes.size(), e, program), e);
    }
    return notes;
  }
}
