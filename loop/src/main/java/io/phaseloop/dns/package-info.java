/** Name lookups and DNS queries. Start at {@link io.phaseloop.dns.Dns}. */
@NullMarked
package io.phaseloop.dns;

import org.jspecify.annotations.NullMarked;
