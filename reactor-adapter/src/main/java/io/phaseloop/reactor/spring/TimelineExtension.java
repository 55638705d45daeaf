package io.phaseloop.reactor.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.phaseloop.monitor.Timeline;
import io.phaseloop.monitor.TimelineRecorder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.concurrent.Semaphore;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.util.MimeType;

/** Adds {@code loops/timeline.svg} and {@code loops/timeline.json} to the endpoint, over HTTP. */
@EndpointWebExtension(endpoint = LoopsEndpoint.class)
public final class TimelineExtension {
  private static final String PICTURE = "image/svg+xml";
  private static final String TRACE = "application/json";
  private static final int USUAL_SECONDS = 2;
  private static final int MOST_SECONDS = 30;

  /** A trace of this many events takes about 15 MB. */
  private static final int MOST_EVENTS = 200_000;

  private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

  private final Semaphore oneAtATime = new Semaphore(1);

  TimelineExtension() {}

  /** Records the next seconds. Actuator calls it on a thread that may block. */
  @SuppressWarnings("deprecation") // Boot 3.5 takes only Spring's own annotation for "optional".
  @ReadOperation(produces = {PICTURE, TRACE})
  public WebEndpointResponse<Resource> timeline(
      @Selector String file, @org.springframework.lang.Nullable Integer seconds)
      throws IOException, InterruptedException {
    boolean isPicture = file.equals("timeline.svg");
    if (!isPicture && !file.equals("timeline.json")) {
      return refusal(WebEndpointResponse.STATUS_NOT_FOUND, "Ask for timeline.svg or timeline.json");
    }
    int length = seconds == null ? USUAL_SECONDS : seconds;
    if (length < 1 || length > MOST_SECONDS) {
      return refusal(
          WebEndpointResponse.STATUS_BAD_REQUEST,
          "seconds must be from 1 to " + MOST_SECONDS + ", not " + length);
    }
    if (!oneAtATime.tryAcquire()) {
      return refusal(
          WebEndpointResponse.STATUS_TOO_MANY_REQUESTS, "Another timeline is being recorded");
    }
    try {
      Timeline timeline = record(length);
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      try (Writer out = new OutputStreamWriter(bytes, UTF_8)) {
        if (isPicture) {
          timeline.writeSvg(out);
        } else {
          timeline.writeChromeTrace(out);
        }
      }
      return reply(WebEndpointResponse.STATUS_OK, isPicture ? PICTURE : TRACE, bytes.toByteArray());
    } finally {
      oneAtATime.release();
    }
  }

  private static Timeline record(int seconds) throws InterruptedException {
    try (TimelineRecorder recorder = TimelineRecorder.startAll(MOST_EVENTS)) {
      long endNanos = System.nanoTime() + SECONDS.toNanos(seconds);
      for (long left; (left = endNanos - System.nanoTime()) > 0 && !recorder.isFull(); ) {
        NANOSECONDS.sleep(Math.min(left, CHECK_NANOS));
      }
      return recorder.stop();
    }
  }

  private static WebEndpointResponse<Resource> refusal(int status, String reason) {
    return reply(status, "text/plain", reason.getBytes(UTF_8));
  }

  private static WebEndpointResponse<Resource> reply(int status, String type, byte[] body) {
    return new WebEndpointResponse<>(new ByteArrayResource(body), status, MimeType.valueOf(type));
  }
}
