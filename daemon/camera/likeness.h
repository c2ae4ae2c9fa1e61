/* Compares a picture of `url` with frames of `record_url`, which differ in size, sharpness and
 * perhaps in how much of the scene they show. A likeness is 1 for the same content, and about 0
 * for unrelated content. */
#pragma once

#include "api/image/snapshot.h"
#include "gpu/vision.h"

enum {
    PATCH_SIDE = 24,
    SUBJECT_MAX_PATCHES = 4,
};

/* The brightness of an area, averaged over a grid. */
struct patch {
    struct box area;
    float cells[PATCH_SIDE * PATCH_SIDE];
};

/* What to look for: the parts of a picture that tell its moment, and the scene around them. */
struct snapshot_subject {
    float aspect;
    struct patch scene;
    int patch_count;
    struct patch patches[SUBJECT_MAX_PATCHES];
};

/* Takes the objects that touch the event's `box`, or without any that box itself. */
void subject_init(struct snapshot_subject *subject, const struct image *picture,
                  const struct object_marks *marks, struct box box);

/* Where in a frame, in fractions of it, the subject's whole picture lies: all over it, however it
 * is stretched, or in the middle if one stream is cut from the other. Returns the likeness. */
float subject_find_view(const struct snapshot_subject *subject, const struct vision_frame *frame,
                        struct box *view);

/* That of the least alike of its patches. */
float subject_likeness(const struct snapshot_subject *subject, const struct vision_frame *frame,
                       struct box view);
