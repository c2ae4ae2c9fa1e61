/* Whether a frame of `record_url` shows the scene as its privacy mask assumes. It goes by edges all
 * over the picture, which fall apart once they are out of place by 2 or 3% of a side. */
#pragma once

#include "api/image/image.h"
#include "daemon/ingest/decode/framer.h"

/* `picture` is of `url`, and `shown` is the last frame that `framer` gave. Pictures with too little
 * in them to tell do not match. */
bool views_match(const struct image *picture, const struct vision_frame *shown,
                 const struct framer *framer);
