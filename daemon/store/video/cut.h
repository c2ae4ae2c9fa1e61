/* Chooses the pictures of a clip from the files that overlap it, and puts them on one timeline. */
#pragma once

#include "daemon/store/state.h"

enum {
    CUT_MAX_FILES = 512,
    TICKS_PER_S = 90000,
};

struct source_file {
    int file;
    int64_t start; /* ticks after the clip's own start */
    double time;   /* the same instant in Unix time */
    int64_t place; /* and in the clip, which skips what is missing */
    struct recording_scan scan;
};

struct cut {
    int64_t length; /* wanted, in ticks */
    /* An export ends where it would have to leave out video of another format. */
    bool is_export, is_incomplete;
    int file_count;
    struct source_file files[CUT_MAX_FILES];

    const struct recording_scan *format; /* one of the scans */
    int sample_count;
    struct clip_sample *samples;
    int64_t newest_pts, skipped; /* ticks; `skipped` is the missing video so far */
    uint8_t *index;
};

/* Scans the files and fills the second half of `cut`. False when out of memory. */
bool cut_choose_samples(struct store *store, struct cut *cut);

/* Says which times the samples show, for a clip that begins at the pts `origin`. False when out of
 * memory. */
bool cut_list_spans(const struct cut *cut, int64_t origin, struct clip *clip);

/* Frees the scans and the samples; the files and the index stay. */
void cut_forget_samples(struct cut *cut);

/* Closes the files too. NULL is ignored. */
void cut_free(struct cut *cut);
