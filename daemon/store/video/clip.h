/* Clips and exports, made on request: an MP4 index in memory, followed by ranges of the
 * recordings. See history_service for the contracts. The same video gives the same bytes. */
#pragma once

#include "daemon/store/state.h"

bool clip_open(void *store, int64_t event, int max_frames, struct clip *out, struct error *error);
bool clip_open_incident(void *store, int64_t id, int max_frames, struct clip *out,
                        struct error *error);
bool clip_open_export(void *store, const struct camera_period *period, int max_frames,
                      struct clip *out, struct error *error);
void clip_close(void *store, struct clip *clip);

/* The pictures that an export would hold, for cut_free(). Time 0 is the period's start. */
struct cut *clip_cut_period(struct store *store, const struct camera_period *period,
                            struct error *error);
