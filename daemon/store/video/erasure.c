#include "daemon/store/video/erasure.h"

#include "daemon/store/video/recording.h"

#include <libavutil/avstring.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* Recording goes on past the end of a clip, through the time that an event is held open. */
static const double TAIL_S = 60;

/* NULL without memory. */
static struct recording_row *add_step(struct erasure *erasure, bool is_copy)
{
    struct erasure_step *steps =
        reallocarray(erasure->steps, erasure->step_count + 1, sizeof *steps);
    if (!steps)
        return NULL;
    erasure->steps = steps;
    struct erasure_step *step = &steps[erasure->step_count++];
    *step = (struct erasure_step){.is_copy = is_copy};
    av_strlcpy(step->file.camera, erasure->camera, sizeof step->file.camera);
    return &step->file;
}

/* The first kept span that touches `span`, or NULL. */
static const struct video_span *find_kept(const struct erasure *erasure, struct video_span span)
{
    for (int i = 0; i < erasure->kept_count; i++)
        if (erasure->kept[i].start_s <= span.end_s && erasure->kept[i].end_s >= span.start_s)
            return &erasure->kept[i];
    return NULL;
}

struct original {
    int file;
    double time, start_s;
    struct recording_scan scan;
};

static double offset_s(const struct original *original, int sample)
{
    return (double)original->scan.samples[sample].pts * av_q2d(VIDEO_TIME_BASE);
}

/* Returns the size of the file, or an FFmpeg error. */
static int64_t write_samples(int out, const struct original *original, int first, int count)
{
    struct clip_sample *samples =
        av_memdup(original->scan.samples + first, count * sizeof *samples);
    if (!samples)
        return AVERROR(ENOMEM);
    for (int i = 0; i < count; i++)
        samples[i].pts -= original->scan.samples[first].pts;
    uint8_t *index = NULL;
    int64_t bytes = clip_index_build(original->scan.format, original->scan.orientation, samples,
                                     count, 0, &index);
    errno = ENOSPC; /* a short write sets none */
    bool written = bytes > 0 && write(out, index, bytes) == bytes;
    for (int i = 0; written && i < count; i++) {
        written = sendfile(out, original->file, &(off_t){samples[i].offset}, samples[i].size) ==
                  samples[i].size;
        bytes += samples[i].size;
    }
    if (bytes > 0 && !(written && fdatasync(out) == 0))
        bytes = AVERROR(errno);
    av_free(index);
    av_free(samples);
    return bytes;
}

/* Copies the samples from `first` to before `end`. Returns an FFmpeg error, or 0. */
static int copy_samples(struct store *store, const struct original *original, int first, int end,
                        struct erasure *erasure)
{
    if (first == end)
        return 0;
    struct recording_row *copy = add_step(erasure, true);
    if (!copy)
        return AVERROR(ENOMEM);
    copy->start_s = original->start_s + offset_s(original, first);
    for (int i = first; i < end; i++)
        copy->end_s = FFMAX(copy->end_s, original->start_s + offset_s(original, i) + 0.001);
    char path[PATH_MAX];
    int out = recording_create_file(store, copy, original->time + offset_s(original, first), path);
    if (out < 0) {
        erasure->step_count--;
        return AVERROR(errno);
    }
    copy->bytes = write_samples(out, original, first, end - first);
    close(out);
    return (int)FFMIN(copy->bytes, 0);
}

/* Copies each run of GOPs that stays. */
static int copy_what_stays(struct store *store, const struct original *original,
                           struct erasure *erasure)
{
    int count = original->scan.sample_count, run = 0, result = 0;
    double newest_s = original->start_s;
    for (int first = 0, end; result == 0 && first < count; first = end) {
        /* A clip takes the pictures just before and after its span too. */
        struct video_span gop = {.start_s = newest_s};
        for (end = first; end < count && (end == first || !original->scan.samples[end].key); end++)
            newest_s = FFMAX(newest_s, original->start_s + offset_s(original, end));
        gop.end_s = end < count ? original->start_s + offset_s(original, end) : newest_s;
        if (!find_kept(erasure, gop)) {
            result = copy_samples(store, original, run, first, erasure);
            run = end;
        }
    }
    return result < 0 ? result : copy_samples(store, original, run, count, erasure);
}

/* Adds the steps for one file. Returns an FFmpeg error, or 0. */
static int plan_file(struct store *store, const char *name, struct video_span span,
                     struct erasure *erasure)
{
    struct recording_row *file = add_step(erasure, false);
    if (!file)
        return AVERROR(ENOMEM);
    av_strlcpy(file->name, name, sizeof file->name);
    if (!find_kept(erasure, span))
        return 0;
    char path[PATH_MAX];
    recording_path(store, erasure->camera, name, path);
    struct original original = {.file = open(path, O_RDONLY | O_CLOEXEC),
                                .time = recording_time(name),
                                .start_s = span.start_s};
    if (original.file < 0)
        return errno == ENOENT ? 0 : AVERROR(errno);
    int result = recording_scan(&store->scans, original.file, &original.scan)
                     ? copy_what_stays(store, &original, erasure)
                     : AVERROR(ENOMEM);
    recording_scan_clear(&original.scan);
    close(original.file);
    return result;
}

bool erasure_prepare(struct store *store, struct sql *sql, struct erasure *erasure,
                     struct error *error)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT name, start, end, open FROM segments WHERE camera = ?"
                  " AND end >= ? AND start < ? AND end > start ORDER BY end",
                  "sdd", erasure->camera, erasure->span.start_s, erasure->span.end_s + TAIL_S);
    while (sql_row(sql, row)) {
        bool is_open = sqlite3_column_int(row, 3);
        struct video_span span = {sqlite3_column_double(row, 1),
                                  is_open ? INFINITY : sqlite3_column_double(row, 2)};
        const struct video_span *kept = find_kept(erasure, span);
        if (kept && kept->start_s <= span.start_s && kept->end_s >= span.end_s)
            continue;
        if (is_open)
            return error_set(error, ERROR_CONFLICT,
                             "its last video file is still being written; try again in a minute");
        int result = plan_file(store, sql_text(row, 0), span, erasure);
        if (result < 0)
            return error_set(error, ERROR_UNAVAILABLE,
                             "cannot copy the video that other incidents need: %s",
                             av_err2str(result));
    }
    return true;
}

bool erasure_apply(struct store *store, const struct erasure_step *steps, int count)
{
    struct sql *sql = &store->sql;
    bool deleted = true, all_deleted = true;
    for (const struct erasure_step *step = steps; step < steps + count; step++) {
        if (!step->is_copy) {
            /* Retention may have taken it meanwhile. */
            int64_t rowid = sql_run(sql, "SELECT rowid FROM segments WHERE camera = ? AND name = ?",
                                    "ss", step->file.camera, step->file.name);
            deleted = !rowid || recording_table_delete(store, rowid);
            all_deleted &= deleted;
        } else if (deleted) {
            recording_table_write(sql, &step->file, 0);
        } else {
            erasure_abandon(store, step, 1);
        }
    }
    return all_deleted;
}

void erasure_abandon(const struct store *store, const struct erasure_step *steps, int count)
{
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        recording_path(store, steps[i].file.camera, steps[i].file.name, path);
        if (steps[i].is_copy)
            unlink(path);
    }
}
