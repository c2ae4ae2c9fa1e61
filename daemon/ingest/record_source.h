/* The source of a camera's `record_url`, whose packets go to a tap and to no decoder. */
#pragma once

#include "daemon/ingest/input/source.h"

/* As source_start(). It has the camera's transport and TLS settings. A login in `record_url` itself
 * comes first, then `username` and `password`, then the one in `url` if that names the same server.
 */
struct source *record_source_start(const struct camera_settings *settings, struct packet_tap tap,
                                   struct error *error);
