import org.jspecify.annotations.NullMarked;

/** Reactor on phaseloop. */
@NullMarked
module io.phaseloop.reactor {
  requires transitive io.phaseloop;
  requires transitive reactor.core;
  requires io.netty.buffer;
  requires io.netty.codec;
  requires io.netty.codec.http;
  requires io.netty.resolver;
  requires static lettuce.core;
  requires static com.fasterxml.jackson.annotation;
  requires static micrometer.core;
  requires static org.mongodb.driver.core;
  requires static org.mongodb.driver.reactivestreams;
  requires static r2dbc.pool;
  requires static r2dbc.spi;
  requires static spring.boot.data.redis;
  requires static spring.boot.mongodb;
  requires static spring.data.redis;
  requires static spring.tx;
  requires static reactor.netty.core;
  requires static reactor.netty.http;
  requires static org.apache.commons.logging;
  requires static reactor.blockhound;
  requires static spring.beans;
  requires static spring.boot;
  requires static spring.boot.actuator;
  requires static spring.boot.actuator.autoconfigure;
  requires static spring.boot.autoconfigure;
  requires static spring.boot.health;
  requires static spring.context;
  requires static spring.core;
  requires static spring.web;

  exports io.phaseloop.reactor;
  exports io.phaseloop.reactor.fetch;

  opens io.phaseloop.reactor.spring;

  provides io.phaseloop.internal.engine.LoopThreads.Marker with
      io.phaseloop.reactor.internal.ReactorThreadMarker;
}
