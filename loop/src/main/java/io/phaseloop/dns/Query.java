package io.phaseloop.dns;

import static java.util.Objects.requireNonNull;

import io.netty.channel.AddressedEnvelope;
import io.netty.handler.codec.dns.DefaultDnsQuestion;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.util.concurrent.Future;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Nanos;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One question, put to each server in turn until one answers it. The loop's thread owns it. */
final class Query<T> {
  /** With the final dot. */
  private static final int MOST_NAME_CHARS = 254;

  private final Loop loop = Loop.current();
  private final Resolvers<List<T>> outcome = Promise.withResolvers();
  private final DnsResolver.Values options;
  private final String name;
  private final RecordKind<T> kind;
  private final DnsQuestion question;
  private final List<InetSocketAddress> servers;
  private final Sockets sockets;
  private long triesMade;

  /** Ends the try in flight with an error. */
  private Consumer<Throwable> giveUp = error -> {};

  private Query(
      Engine engine, DnsResolver resolver, String name, RecordKind<T> kind, DnsQuestion question) {
    this.options = resolver.values;
    this.name = name;
    this.kind = kind;
    this.question = question;
    this.servers = resolver.serversFor(question.name());
    this.sockets = Sockets.join(engine, servers.get(0));
  }

  static <T> Promise<List<T>> start(DnsResolver resolver, String name, RecordKind<T> kind) {
    Engine engine = Engine.require("A DNS query");
    requireNonNull(name, "name must not be null");
    return Promise.attempt(
        () -> {
          if (resolver.values.signal != null) {
            resolver.values.signal.throwIfAborted();
          }
          return new Query<>(engine, resolver, name, kind, question(name, kind)).run();
        });
  }

  private static DnsQuestion question(String name, RecordKind<?> kind) throws SystemException {
    try {
      DnsQuestion question = new DefaultDnsQuestion(name, kind.type());
      if (question.name().length() > MOST_NAME_CHARS || name.isEmpty()) {
        throw new IllegalArgumentException("A name has from 1 to 253 characters");
      }
      return question;
    } catch (IllegalArgumentException e) {
      throw SystemException.of("EBADNAME", "not a domain name", kind.operation(), e).withPath(name);
    }
  }

  private Promise<List<T>> run() {
    Registration listening =
        options.signal == null ? () -> {} : options.signal.onAbort(reason -> giveUp.accept(reason));
    ask();
    return outcome
        .promise()
        .andFinally(
            () -> {
              listening.remove();
              sockets.leave();
            });
  }

  private void ask() {
    InetSocketAddress server = servers.get((int) (triesMade++ % servers.size()));
    var answer = sockets.ask(server, question);
    giveUp = answer::tryFailure;
    Timer timer =
        loop.setTimeout(
            () -> answer.tryFailure(error("ETIMEOUT", "no answer in " + options.timeout, null)),
            // With no limit, the timer still keeps the loop alive.
            options.timeout.isZero() ? Duration.ofNanos(Nanos.NEVER) : options.timeout);
    answer.addListener(
        done -> {
          timer.cancel();
          answered(answer, server);
        });
  }

  private void answered(
      Future<AddressedEnvelope<? extends DnsResponse, InetSocketAddress>> answer,
      InetSocketAddress server) {
    try {
      outcome.resolve(read(answer));
    } catch (SystemException e) {
      boolean definite = e.code().equals("ENOTFOUND") || e.code().equals("ENODATA");
      if (options.signal != null && options.signal.isAborted()) {
        outcome.reject(options.signal.reason());
      } else if (definite || triesMade == (long) options.tries * servers.size()) {
        outcome.reject(e.withAddress(server));
      } else {
        // Retry from a tick, so that tries do not nest inside Netty's listeners.
        loop.nextTick(this::ask);
      }
    }
  }

  private List<T> read(Future<AddressedEnvelope<? extends DnsResponse, InetSocketAddress>> answer)
      throws SystemException {
    if (!answer.isSuccess()) {
      throw answer.cause() instanceof SystemException own
          ? own
          : error("ECONNREFUSED", "the server could not be reached", answer.cause());
    }
    try {
      return read(answer.getNow().content());
    } finally {
      answer.getNow().release();
    }
  }

  private List<T> read(DnsResponse response) throws SystemException {
    checkCode(response.code());
    if (response.isTruncated()) {
      throw error("EBADRESP", "the answer was cut short, and TCP failed", null);
    }
    List<T> values;
    try {
      values = kind.readAnswers(response, question.name());
    } catch (Exception e) {
      throw error("EBADRESP", "the answer is malformed", e);
    }
    if (values.isEmpty()) {
      throw error("ENODATA", "the name has no such record", null);
    }
    return values;
  }

  private void checkCode(DnsResponseCode code) throws SystemException {
    switch (code.intValue()) {
      case 0 -> {}
      case 1 -> throw error("EFORMERR", "the server did not understand the query", null);
      case 2 -> throw error("ESERVFAIL", "the server failed", null);
      case 3 -> throw error("ENOTFOUND", "name not found", null);
      case 4 -> throw error("ENOTIMP", "the server does not support the query", null);
      case 5 -> throw error("EREFUSED", "the server refused the query", null);
      default -> throw error("EBADRESP", "the server answered " + code, null);
    }
  }

  private SystemException error(String code, String description, @Nullable Throwable cause) {
    return SystemException.of(code, description, kind.operation(), cause).withPath(name);
  }
}
