package io.phaseloop.tck.schedulers;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactivex.rxjava3.core.Flowable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/**
 * Random pipelines give the same elements and the same end on loops as on the stock schedulers.
 * {@code -Ddifferential.seed} and {@code -Ddifferential.pipelines} try others, and more.
 */
final class DifferentialTest {
  private static final long SEED = Long.getLong("differential.seed", 20_270_102);
  private static final int PIPELINES = Integer.getInteger("differential.pipelines", 400);
  private static final int AT_ONCE = 16;

  @AutoClose private final Fixture fixture = new Fixture();

  @ParameterizedTest
  @EnumSource(Library.class)
  void randomPipelinesEndAsOnTheStockSchedulers(Library library) {
    // Whether an error still finds a subscriber that is cancelling is a race on any scheduler.
    fixture.errors(Library.RXJAVA);
    Hooks.onErrorDropped(error -> {});
    fixture.keep(Hooks::resetOnErrorDropped);
    Random random = new Random(SEED);
    List<Pipeline> pipelines = Stream.generate(() -> Pipeline.of(random)).limit(PIPELINES).toList();

    List<List<String>> stock = outcomes(library, pipelines);
    assertThat(stock)
        .extracting(
            outcome -> outcome.get(outcome.size() - 1).replaceAll("planned \\d+", "planned"))
        .containsOnly("complete", "planned");

    for (int groupSize : new int[] {0, 1, 3}) {
      Disposable undo =
          fixture.keep(
              groupSize == 0 ? library.install() : library.install(fixture.group(groupSize)));
      List<List<String>> ours = outcomes(library, pipelines);
      undo.dispose();
      for (int i = 0; i < PIPELINES; i++) {
        assertThat(ours.get(i))
            .as("seed %d, group of %d, pipeline %d: %s", SEED, groupSize, i, pipelines.get(i))
            .isEqualTo(stock.get(i));
      }
    }
  }

  private static List<List<String>> outcomes(Library library, List<Pipeline> pipelines) {
    return Flux.fromIterable(pipelines)
        .flatMapSequential(pipeline -> outcome(pipeline.assemble(library)), AT_ONCE)
        .collectList()
        .block();
  }

  private static Mono<List<String>> outcome(Publisher<Integer> pipeline) {
    return Flux.from(pipeline)
        .map(String::valueOf)
        .concatWithValues("complete")
        .onErrorResume(
            error -> Mono.just(error instanceof Operator.Planned ? error.getMessage() : "" + error))
        .collectList();
  }

  private record Pipeline(int items, List<Operator> operators, List<String> description) {
    static Pipeline of(Random random) {
      List<Operator> operators = new ArrayList<>();
      List<String> description = new ArrayList<>();
      for (int left = 2 + random.nextInt(6); left > 0; left--) {
        int n = 1 + random.nextInt(6);
        long micros = 200L + random.nextInt(1000);
        List<Operator> choices = Operator.all(n, micros);
        Operator chosen = choices.get(random.nextInt(choices.size()));
        operators.add(chosen);
        description.add("%s (%d, %d us)".formatted(chosen.name(), n, micros));
      }
      return new Pipeline(random.nextInt(20), operators, description);
    }

    Publisher<Integer> assemble(Library library) {
      Flux<Integer> flux = Flux.range(1, items);
      Flowable<Integer> flowable = Flowable.range(1, items);
      for (Operator operator : operators) {
        flux = operator.reactor().apply(flux);
        flowable = operator.rx().apply(flowable);
      }
      return library == Library.REACTOR ? flux : flowable;
    }

    @Override
    public String toString() {
      return items + " items through " + description;
    }
  }
}
