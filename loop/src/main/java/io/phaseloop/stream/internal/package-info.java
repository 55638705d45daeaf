/** What both adapters' stream operators share. Not API. */
@NullMarked
package io.phaseloop.stream.internal;

import org.jspecify.annotations.NullMarked;
