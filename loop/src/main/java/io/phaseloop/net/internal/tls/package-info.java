/** Keys, certificates and trust, and the TLS codec. Not API. */
@NullMarked
package io.phaseloop.net.internal.tls;

import org.jspecify.annotations.NullMarked;
