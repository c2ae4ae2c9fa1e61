/* Where the pictures of a video file lie. Finding that out reads the whole file, and a player asks
 * for a clip again at each seek, so the latest answers are kept. Any thread. */
#pragma once

#include "daemon/store/video/clip_index.h"

#include <pthread.h>

struct recording_scan {
    AVCodecParameters *format; /* with the file's pixel shape */
    struct vision_orientation orientation;
    int sample_count;            /* 0 for a file that is no video */
    struct clip_sample *samples; /* `pts` counts from the first; `file` is not set */
};

struct scan_cache {
    pthread_mutex_t mutex;
    struct scan_entry *newest;
};

/* Lists what the open `file` holds now, up to any damage. False when out of memory. Clear `out`
 * whatever the outcome. */
bool recording_scan(struct scan_cache *cache, int file, struct recording_scan *out);
void recording_scan_clear(struct recording_scan *scan);

/* With no other call running. */
void scan_cache_clear(struct scan_cache *cache);
