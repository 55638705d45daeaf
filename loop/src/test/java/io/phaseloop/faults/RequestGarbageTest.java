package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.ask;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.http.HttpServer;
import io.phaseloop.net.NetFixture;
import io.phaseloop.testing.Leaks;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Seeded damage to requests. */
@Timeout(150) // Leaks.check runs each of these long scenarios at least five times.
class RequestGarbageTest extends NetFixture {
  private static final String LIKELY = "\r\n\r\n \t:;,=\"0123456789aF-+\0\177\377";

  @Test
  void damagedRequestsGetTheSameAnswersHoweverTheyArrive() throws Exception {
    Leaks.check(
        loop -> {
          Site site = new Site(Path.of("unused"));
          HttpServer server = ask(loop, () -> site.create(false));
          InetSocketAddress address = loop.call(() -> server.listen(ANY_PORT)).join();
          StringBuilder all = new StringBuilder();
          for (int seed = 0; seed < 400; seed++) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            String sent = damage(Site.UPLOADS, random);
            String whole = answers(loop, site, address, sent, 0);
            assertThat(answers(loop, site, address, sent, random.nextInt(sent.length() + 1)))
                .as("seed %d: %s", seed, sent)
                .isEqualTo(whole);
            all.append(whole);
          }
          assertThat(all).contains(" 200 OK", " 400 Bad", " 505 ").doesNotContain(" 500 ");
          loop.call(server::close).join();
          Site.await(loop, site::hasEnded);
          site.assertEachEndedOnce();
        });
  }

  private static String damage(String text, Random random) {
    StringBuilder damaged = new StringBuilder(text);
    for (int times = 1 + random.nextInt(3); times > 0; times--) {
      int at = random.nextInt(damaged.length());
      char next = LIKELY.charAt(random.nextInt(LIKELY.length()));
      switch (random.nextInt(5)) {
        case 0 -> damaged.setCharAt(at, (char) random.nextInt(256));
        case 1 -> damaged.setCharAt(at, next);
        case 2 -> damaged.insert(at, next);
        case 3 -> damaged.delete(at, at + 1 + random.nextInt(3));
        default -> damaged.insert(at, damaged.substring(random.nextInt(at + 1), at));
      }
    }
    return damaged.toString();
  }

  /** The server has read the first part before the rest is sent. */
  private static String answers(
      Loop loop, Site site, InetSocketAddress address, String sent, int split) throws IOException {
    site.sockets.clear();
    try (java.net.Socket client = Site.dial(address)) {
      Site.send(client, sent.substring(0, split));
      Site.await(loop, () -> site.bytesRead() == split);
      ByteArrayOutputStream answers = new ByteArrayOutputStream();
      Site.send(client, sent.substring(split));
      client.shutdownOutput();
      client.getInputStream().transferTo(answers);
      return answers.toString(ISO_8859_1).replaceAll("Date: .*\r\n", "");
    }
  }
}
