/**
 * Node's streams, and their bridge to Reactive Streams. Start at {@link
 * io.phaseloop.stream.ReadableStream} and {@link io.phaseloop.stream.WritableStream}.
 *
 * <p>A chunk of bytes is a {@link java.nio.ByteBuffer} that the garbage collector owns: nobody
 * releases it, and a consumer may keep it. Each consumer has its own position, but the bytes are
 * shared, so they must not change once they are written or pushed.
 */
@NullMarked
package io.phaseloop.stream;

import org.jspecify.annotations.NullMarked;
