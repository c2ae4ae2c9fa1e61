/* What a camera shows now, as a file to send. */
#pragma once

#include "api/http/request.h"

enum product {
    PRODUCT_TRACKS,
    PRODUCT_SNAPSHOT,
    PRODUCT_FRAME, /* a snapshot and its own tracks, as form data */
    PRODUCT_BACKGROUND,
    PRODUCT_MASK,
    PRODUCT_FLOW_PICTURE,
    PRODUCT_FLOW_FIELD,
    PRODUCT_DISPARITY,
};

const char *product_type(enum product product);

/* Fills `out` from the request's camera, `width` and `overlay`. */
bool render_parse(const struct request *request, enum product product, struct variant *out,
                  struct error *error);

/* A reference to the variant, of the frame that `newest` belongs to or of a later one. */
struct rendering *render(struct server *server, const struct variant *variant,
                         const struct tracks *newest, double deadline_s, struct error *error);

/* The pixels that a variant is made from, on a camera of this analysed size. */
struct view_request render_plan(const struct variant *variant, int full_width, int full_height);

/* Bypasses the cache. Free the view with render_free_view(). */
bool render_read_view(struct server *server, const char *camera, struct view_request wanted,
                      double deadline_s, struct camera_view *out, struct error *error);
/* Draws the camera's privacy areas over a picture that was computed; frames have them already.
 * `hidden_flow` is as for blackout_draw(). */
bool render_black_out(struct server *server, const char *camera, float hidden_flow,
                      struct image *image, struct error *error);

void render_free_view(struct server *server, struct camera_view *view);
