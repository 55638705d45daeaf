/** An HTTP/1.1 server: Node's {@code http}. Start at {@link Http}. */
@NullMarked
package io.phaseloop.http;

import org.jspecify.annotations.NullMarked;
