/** Good replies under more load than a server can take. */
@NullMarked
package io.phaseloop.bench.overload;

import org.jspecify.annotations.NullMarked;
