#include "daemon/store/video/erasure.h"

#include "daemon/store/video/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* Recording goes on past the end of a clip, through the time that an event is held open. */
static const double TAIL_S = 60;

/* Lists rowid, name, start, end and open of the files that lose something. */
static sqlite3_stmt *list_files(struct sql *sql, const char *camera, const struct erasure *erasure)
{
    return sql_query(sql,
                     "SELECT rowid, name, start, end, open FROM segments WHERE camera = ?1"
                     " AND ?4 < ?5 AND end >= ?2 AND start < ?3 AND (end > ?4 OR open)"
                     " AND start < ?5 AND end > start ORDER BY end",
                     "sdddd", camera, erasure->start_s, erasure->end_s + TAIL_S,
                     erasure->keep_until_s, erasure->keep_from_s);
}

struct original {
    const char *camera;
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
    if (erasure->copy_count == FF_ARRAY_ELEMS(erasure->copies))
        return AVERROR(EMFILE);
    struct recording_row *copy = &erasure->copies[erasure->copy_count];
    *copy = (struct recording_row){.start_s = original->start_s + offset_s(original, first)};
    snprintf(copy->camera, sizeof copy->camera, "%s", original->camera);
    for (int i = first; i < end; i++)
        copy->end_s = FFMAX(copy->end_s, original->start_s + offset_s(original, i) + 0.001);
    char path[PATH_MAX];
    int out = recording_create_file(store, copy, original->time + offset_s(original, first), path);
    if (out < 0)
        return AVERROR(errno);
    erasure->copy_count++;
    copy->bytes = write_samples(out, original, first, end - first);
    close(out);
    return (int)FFMIN(copy->bytes, 0);
}

/* Keeps up to the first keyframe after `keep_until_s`, and from the last before `keep_from_s`. */
static int copy_what_stays(struct store *store, const struct original *original,
                           struct erasure *erasure)
{
    int count = original->scan.sample_count, hole_start = count, hole_end = 0;
    double last_s = original->start_s;
    for (int i = 0; i < count; i++) {
        double time_s = original->start_s + offset_s(original, i);
        last_s = FFMAX(last_s, time_s);
        if (original->scan.samples[i].key && time_s > erasure->keep_until_s)
            hole_start = FFMIN(hole_start, i);
        if (original->scan.samples[i].key && time_s <= erasure->keep_from_s)
            hole_end = i;
    }
    hole_end = last_s < erasure->keep_from_s ? count : hole_end;
    if (hole_start >= hole_end)
        return copy_samples(store, original, 0, count, erasure);
    int result = copy_samples(store, original, 0, hole_start, erasure);
    return result < 0 ? result : copy_samples(store, original, hole_end, count, erasure);
}

static int copy_file(struct store *store, const char *camera, sqlite3_stmt *row,
                     struct erasure *erasure)
{
    char path[PATH_MAX];
    recording_path(store, camera, sql_text(row, 1), path);
    struct original original = {.camera = camera,
                                .file = open(path, O_RDONLY | O_CLOEXEC),
                                .time = recording_time(sql_text(row, 1)),
                                .start_s = sqlite3_column_double(row, 2)};
    if (original.file < 0)
        return errno == ENOENT ? 0 : AVERROR(errno);
    int result = recording_scan(&store->scans, original.file, &original.scan)
                     ? copy_what_stays(store, &original, erasure)
                     : AVERROR(ENOMEM);
    recording_scan_clear(&original.scan);
    close(original.file);
    return result;
}

bool erasure_prepare(struct store *store, struct sql *sql, const char *camera,
                     struct erasure *erasure, struct error *error)
{
    for (sqlite3_stmt *row = list_files(sql, camera, erasure); sql_row(sql, row);) {
        if (sqlite3_column_int(row, 4))
            return error_set(error, ERROR_CONFLICT,
                             "its last video file is still being written; try again in a minute");
        bool is_shared = sqlite3_column_double(row, 2) <= erasure->keep_until_s ||
                         sqlite3_column_double(row, 3) >= erasure->keep_from_s;
        int result = is_shared ? copy_file(store, camera, row, erasure) : 0;
        if (result < 0)
            return error_set(error, ERROR_UNAVAILABLE,
                             "cannot copy the video that other incidents need: %s",
                             av_err2str(result));
    }
    return true;
}

void erasure_apply(struct store *store, const char *camera, const struct erasure *erasure)
{
    struct sql *sql = &store->sql;
    /* The list is taken first, since deleting changes the table that it is read from. */
    int64_t *files = NULL;
    int count = 0;
    for (sqlite3_stmt *row = list_files(sql, camera, erasure); sql_row(sql, row);) {
        int64_t file = sqlite3_column_int64(row, 0);
        if (!sqlite3_column_int(row, 4))
            av_dynarray2_add((void **)&files, &count, sizeof file, (const uint8_t *)&file);
    }
    for (int i = 0; i < count; i++)
        recording_table_delete(store, files[i]);
    av_free(files);
    for (int i = 0; i < erasure->copy_count; i++)
        recording_table_write(sql, &erasure->copies[i], 0);
}

void erasure_abandon(const struct store *store, const struct erasure *erasure)
{
    for (int i = 0; i < erasure->copy_count; i++) {
        char path[PATH_MAX];
        recording_path(store, erasure->copies[i].camera, erasure->copies[i].name, path);
        unlink(path);
    }
}
