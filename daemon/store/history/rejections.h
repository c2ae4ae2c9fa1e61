/* A bounded history of the candidates that were rejected: for each camera and minute the largest
 * few, each followed from frame to frame by its place. */
#pragma once

#include "daemon/store/state.h"

enum {
    REJECTIONS_PER_MINUTE = 6,
    REJECTIONS_FOLLOWED = 16,
};

struct followed_rejection {
    struct rejection_record record;
    struct box latest;
};

/* One camera's. Ready when zeroed; one thread at a time. */
struct rejection_book {
    int64_t minute;
    float saved_areas[REJECTIONS_PER_MINUTE];
    int count;
    struct followed_rejection followed[REJECTIONS_FOLLOWED];
};

void rejection_book_observe(struct rejection_book *book, struct store *store, const char *camera,
                            const struct tracks *tracks);

/* Stores those that it still follows. */
void rejection_book_save(struct rejection_book *book, struct store *store, const char *camera);

/* As history_service.rejections. Returns how many it found. */
int rejections_read(struct sql *sql, const struct camera_period *period,
                    struct rejection_record *out, int capacity, double *kept_since);
