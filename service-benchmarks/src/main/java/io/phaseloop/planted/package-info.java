/** Servers with stalls planted in them, apart from the services so that Boot does not scan both. */
@NullMarked
package io.phaseloop.planted;

import org.jspecify.annotations.NullMarked;
