#include "daemon/store/video/clip.h"

#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/video/cut.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    /* A clip starts at the keyframe before its time. Past this, the way there is not shown. */
    SHOWN_LEAD_TICKS = 4 * TICKS_PER_S,
    /* No further file is taken past this: the manifest of an export reads it all. */
    EXPORT_BYTES = 1000000000,
};

/* What to cut: the period if there is one, or else the event or incident of this id. */
struct clip_subject {
    const struct camera_period *period;
    bool is_incident;
    int64_t id;
};

/* NULL when there is no such event or incident. */
static sqlite3_stmt *query_files(struct sql *sql, struct clip_subject subject, struct error *error)
{
    if (subject.period)
        return recording_table_query_period(sql, subject.period);
    if (!subject.is_incident) {
        struct event event;
        return event_read(sql, subject.id, &event, error) ? recording_table_query(sql, subject.id)
                                                          : NULL;
    }
    if (sql_run(sql, "SELECT 1 FROM incidents WHERE id = ?", "l", subject.id))
        return recording_table_query_incident(sql, subject.id);
    incident_is_unknown(subject.id, error);
    return NULL;
}

/* The files are opened here and stay open, so eviction cannot cut a download short. */
static bool open_files(struct store *store, struct clip_subject subject, struct cut *cut,
                       struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    sqlite3_stmt *query = query_files(sql, subject, error);
    bool opened = query;
    int64_t bytes = 0;
    for (struct clip_recording recording; opened && recording_table_next(sql, query, &recording);
         bytes += recording.bytes) {
        if (cut->file_count == CUT_MAX_FILES || (cut->is_export && bytes >= EXPORT_BYTES)) {
            cut->is_incomplete = true;
            break;
        }
        char path[PATH_MAX];
        recording_path(store, recording.camera, recording.name, path);
        struct source_file *source = &cut->files[cut->file_count];
        if ((source->file = open(path, O_RDONLY | O_CLOEXEC)) < 0) {
            opened = errno == ENOENT || error_set(error, ERROR_UNAVAILABLE,
                                                  "cannot read the video: %s", strerror(errno));
            continue;
        }
        source->time = recording_time(recording.name);
        source->start = llround((recording.start_s - recording.clip_start_s) * TICKS_PER_S);
        cut->length = llround((recording.clip_end_s - recording.clip_start_s) * TICKS_PER_S);
        cut->file_count++;
    }
    return reader_end(store, &reader, error) && opened;
}

static bool list_parts(const struct cut *cut, int index_size, struct clip *clip)
{
    struct clip_part index = {.bytes = cut->index, .file = -1, .size = (uint64_t)index_size};
    struct clip_part *last = av_dynarray2_add((void **)&clip->parts, &clip->part_count,
                                              sizeof index, (const uint8_t *)&index);
    for (int i = 0; last && i < cut->sample_count; i++) {
        const struct clip_sample *sample = &cut->samples[i];
        struct clip_part part = {NULL, sample->file, (uint64_t)sample->offset,
                                 (uint64_t)sample->size};
        if (last->file == part.file && last->offset + last->size == part.offset)
            last->size += part.size;
        else
            last = av_dynarray2_add((void **)&clip->parts, &clip->part_count, sizeof part,
                                    (const uint8_t *)&part);
    }
    return last;
}

static bool has_no_video(struct clip_subject subject, struct error *error)
{
    if (subject.period)
        return error_set(error, ERROR_NOT_FOUND,
                         "%s has no video of that period: none was recorded, or it is gone",
                         subject.period->camera);
    return error_set(error, ERROR_NOT_FOUND,
                     "%s %" PRId64 " has no clip: none was recorded yet, or it was evicted",
                     subject.is_incident ? "incident" : "event", subject.id);
}

static bool assemble(struct cut *cut, struct clip *clip, struct error *error)
{
    int64_t origin = cut->samples[0].pts;
    /* An export hides nothing that it holds. */
    if (!cut->is_export && origin < -SHOWN_LEAD_TICKS &&
        cut->samples[cut->sample_count - 1].pts > 0)
        origin = 0;
    if (!cut_list_spans(cut, origin, clip))
        return error_no_memory(error);
    for (int i = 0; i < cut->sample_count; i++)
        cut->samples[i].pts -= origin;
    int result =
        clip_index_build(cut->format->format, cut->format->orientation, cut->samples,
                         cut->sample_count, cut->is_export ? clip->spans[0].time : 0, &cut->index);
    if (result < 0)
        return error_set(error, ERROR_FAILED, "cannot make the clip: %s", av_err2str(result));
    return list_parts(cut, result, clip) || error_no_memory(error);
}

/* NULL when it has no video. */
static struct cut *make_cut(struct store *store, struct clip_subject subject, struct error *error)
{
    struct cut *cut = av_mallocz(sizeof *cut);
    if (!cut) {
        error_no_memory(error);
        return NULL;
    }
    cut->is_export = subject.period;
    if (open_files(store, subject, cut, error) &&
        (cut_choose_samples(store, cut) || error_no_memory(error)) &&
        (cut->sample_count || has_no_video(subject, error)))
        return cut;
    cut_free(cut);
    return NULL;
}

struct cut *clip_cut_period(struct store *store, const struct camera_period *period,
                            struct error *error)
{
    return make_cut(store, (struct clip_subject){.period = period}, error);
}

static bool open_clip(struct store *store, struct clip_subject subject, int max_frames,
                      struct clip *out, struct error *error)
{
    struct cut *cut = make_cut(store, subject, error);
    *out = (struct clip){.owner = cut};
    if (!cut)
        return false;
    out->frame_count = cut->sample_count = FFMIN(cut->sample_count, max_frames);
    out->is_incomplete = cut->is_incomplete;
    bool made = assemble(cut, out, error);
    cut_forget_samples(cut);
    if (!made)
        clip_close(store, out);
    return made;
}

bool clip_open(void *store, int64_t event, int max_frames, struct clip *out, struct error *error)
{
    return open_clip(store, (struct clip_subject){.id = event}, max_frames, out, error);
}

bool clip_open_incident(void *store, int64_t id, int max_frames, struct clip *out,
                        struct error *error)
{
    return open_clip(store, (struct clip_subject){.is_incident = true, .id = id}, max_frames, out,
                     error);
}

bool clip_open_export(void *store, const struct camera_period *period, int max_frames,
                      struct clip *out, struct error *error)
{
    return open_clip(store, (struct clip_subject){.period = period}, max_frames, out, error);
}

void clip_close(void *store, struct clip *clip)
{
    (void)store;
    cut_free(clip->owner);
    av_free(clip->parts);
    av_free(clip->spans);
    *clip = (struct clip){0};
}
