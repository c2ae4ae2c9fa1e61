/* HLS. FFmpeg follows the playlists, but every file that they name is fetched by our client, which
 * reaches nothing but the camera. */
#pragma once

#include "daemon/ingest/input/http/client.h"

/* Opens the input's container on the playlist that `client` has begun to receive. */
int hls_open(struct http_client *client);
