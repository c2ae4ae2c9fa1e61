/* Keeps the best picture of each open event, and hands it to the store without writing to the disk
 * on every improvement. Belongs to the camera's thread. */
#pragma once

#include "api/image/image.h"
#include "daemon/scene/scene.h"
#include "daemon/store/store.h"

enum {
    EVIDENCE_MAX_WIDTH = 1280
};

struct evidence;

struct evidence *evidence_create(struct store_camera *store);
void evidence_destroy(struct evidence *evidence);

/* Whether evidence_update() would use this frame's picture. */
bool evidence_wants_picture(const struct scene_output *output);

/* Call it before the store sees `output`, so that whoever hears of an end finds the final snapshot.
 */
void evidence_store_ending(struct evidence *evidence, const struct scene_output *output);

/* Call it after the store has seen `output`. `picture` may be NULL; it is drawn on. */
void evidence_update(struct evidence *evidence, const struct scene_output *output,
                     struct image *picture, double now_s);
