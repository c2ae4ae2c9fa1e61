/* The one way from a decoded frame to what may be seen of it: upright, with its true pixel shape,
 * and with the camera's privacy areas black. One thread at a time. */
#pragma once

#include "config/settings.h"
#include "daemon/ingest/decode/frame.h"
#include "daemon/ingest/decode/privacy_mask.h"

struct framer;

/* Copies what camera_settings_same_framing() compares; with NULL `settings` only what frames signal
 * counts. `stream` must outlive it; with NULL it works on the CPU. */
struct framer *framer_create(const struct camera_settings *settings, struct vision_stream *stream,
                             struct error *error);
/* Another for the same settings, on the CPU. NULL without memory. */
struct framer *framer_copy(const struct framer *framer);
/* NULL is ignored. */
void framer_destroy(struct framer *framer);

/* Makes it one for `record_url`, before its first frame. `view` is that of `url`, on which the
 * areas are drawn. With `lies_alike`, frames that signal no turn take the one that `url` signals.
 */
void framer_follow(struct framer *framer, struct decoded_view view, bool lies_alike);

/* Of the last frame. */
struct decoded_view framer_view(const struct framer *framer);

/* Those for which the areas were hidden in the last frame. */
int framer_placements(const struct framer *framer, struct placement out[MAX_PLACEMENTS]);

/* Whether it has privacy areas, so that the camera's own packets must not be stored. */
bool framer_hides(const struct framer *framer);

/* The shape of a coded picture: what it signals, unless the settings say otherwise. */
struct picture_shape framer_shape(const struct framer *framer, int width, int height,
                                  struct picture_shape signalled);

/* `shown` borrows its pixels, until the next call and while `frame` lasts; it is never freed. They
 * are upright, and are stretched by whoever scales them: see picture_true_size(). An upright frame
 * with nothing to hide is not copied; a copy is planar 4:2:0, and has no `buffer`. */
bool framer_apply(struct framer *framer, const struct video_frame *frame, struct video_frame *shown,
                  struct error *error);
