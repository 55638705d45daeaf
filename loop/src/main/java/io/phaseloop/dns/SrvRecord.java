package io.phaseloop.dns;

/**
 * A server of a service.
 *
 * @param priority the lowest is tried first
 * @param weight its share among those of the same priority
 * @param port where it listens
 * @param name the server's name
 */
public record SrvRecord(int priority, int weight, int port, String name) {}
