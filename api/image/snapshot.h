/* An event's picture as it is stored: a JPEG file on which nothing is drawn, and which lists the
 * objects in a comment. A file without that list was stored with its boxes drawn. Any thread. */
#pragma once

#include "api/image/codec.h"
#include "base/history.h"

/* What is noted of an object. */
struct mark {
    uint32_t id;
    struct box box;
    float distance_m;
    char label[24];
};

struct object_marks {
    int count;
    struct mark items[TRACKS_MAX_OBJECTS];
};

void marks_from_tracks(const struct tracks *tracks, struct object_marks *out);

/* Makes the file to store. */
bool snapshot_encode(const struct image *picture, const struct object_marks *marks,
                     struct encoded *out, struct error *error);

void snapshot_marks(const struct encoded *stored, struct object_marks *out);

/* Zeroed, it is the picture at full size with its boxes. */
struct snapshot_style {
    bool without_boxes;
    int max_width;
};

/* Turns a stored file into one for people to see. A failure leaves it empty. */
bool snapshot_present(struct encoded *file, struct snapshot_style style, struct error *error);

/* An event's picture at full size with its boxes, for the caller to free; empty after a failure. */
bool snapshot_read(const struct history_service *history, int64_t event, struct encoded *out);
