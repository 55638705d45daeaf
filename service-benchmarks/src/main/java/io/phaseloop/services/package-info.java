/**
 * The services that {@code ./bench} loads. System properties name the set-up and the ports. Every
 * route answers with the same text, which comes from the server that it calls.
 */
@NullMarked
package io.phaseloop.services;

import org.jspecify.annotations.NullMarked;
