/** What the Reactor and RxJava adapters share. Exported to them alone; not API. */
@NullMarked
package io.phaseloop.adapter;

import org.jspecify.annotations.NullMarked;
