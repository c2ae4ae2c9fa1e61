/* The one way from a decoded frame to what may be seen of it: upright, with its true pixel shape,
 * and with the camera's privacy areas black. One thread at a time. */
#pragma once

#include "config/settings.h"
#include "daemon/ingest/decode/frame.h"

struct framer;

/* Copies what camera_settings_same_framing() compares; with NULL `settings` only what frames signal
 * counts. `stream` must outlive it; with NULL it works on the CPU. */
struct framer *framer_create(const struct camera_settings *settings, struct vision_stream *stream,
                             struct error *error);
/* Another for the same settings, on the CPU. NULL without memory. */
struct framer *framer_copy(const struct framer *framer);
/* NULL is ignored. */
void framer_destroy(struct framer *framer);

/* What a camera's analysis has found in `url`, and packets do not tell. */
struct decoded_view {
    struct vision_orientation orientation; /* as it is signalled */
    double aspect;                         /* of the picture that rules are drawn on */
};

/* For a stream that is recorded, before its first frame. Frames that signal no turn lie as `view`
 * does. Frames of another shape may be that picture squeezed, or show more or less of the scene, so
 * the areas are hidden wherever each of these would put them. */
void framer_follow(struct framer *framer, struct decoded_view view);

/* The last turn that a frame of this connection has signalled. */
struct vision_orientation framer_signalled(const struct framer *framer);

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
