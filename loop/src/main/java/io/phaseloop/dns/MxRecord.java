package io.phaseloop.dns;

/**
 * A mail server of a domain.
 *
 * @param priority the lowest is tried first
 * @param exchange the server's name; empty if the domain takes no mail
 */
public record MxRecord(int priority, String exchange) {}
