#include "daemon/store/video/clip.h"

#include "daemon/store/db/event_table.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/video/clip_index.h"
#include "daemon/store/video/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_RECORDINGS = 512,
    TICKS_PER_S = 90000,
    /* A clip starts at the keyframe before its time. Past this, the way there is not shown. */
    SHOWN_LEAD_TICKS = 4 * TICKS_PER_S,
    /* Where video is missing, the clip goes on after this long. */
    LONGEST_GAP_TICKS = 2 * TICKS_PER_S,
    /* The largest pictures are taken even if they show this much less of the clip. */
    SIZE_BONUS_TICKS = 2 * TICKS_PER_S,
};

struct source_file {
    int file;
    int64_t start; /* ticks after the clip's own start */
    struct recording_scan scan;
};

struct cut {
    int64_t length; /* wanted, in ticks */
    int max_frames;
    int file_count;
    struct source_file files[MAX_RECORDINGS];
    const AVCodecParameters *format; /* of one of the scans */
    int sample_count;
    struct clip_sample *samples;
    int64_t newest_pts, skipped; /* ticks; `skipped` is the missing video so far */
    uint8_t *index;
};

/* The files are opened here and stay open, so eviction cannot cut a download short. */
static bool open_files(struct store *store, int64_t event, struct cut *cut, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    struct event row;
    bool opened = event_read(sql, event, &row, error);
    struct clip_recording recording;
    sqlite3_stmt *query = recording_table_query(sql, event);
    while (opened && cut->file_count < MAX_RECORDINGS &&
           recording_table_next(sql, query, &recording)) {
        char path[PATH_MAX];
        recording_path(store, recording.camera, recording.name, path);
        struct source_file *source = &cut->files[cut->file_count];
        if ((source->file = open(path, O_RDONLY | O_CLOEXEC)) < 0) {
            opened = errno == ENOENT || error_set(error, ERROR_UNAVAILABLE,
                                                  "cannot read the video: %s", strerror(errno));
            continue;
        }
        source->start = llround((recording.start_s - recording.clip_start_s) * TICKS_PER_S);
        cut->length = llround((recording.clip_end_s - recording.clip_start_s) * TICKS_PER_S);
        cut->file_count++;
    }
    return reader_end(store, &reader, error) && opened;
}

/* Keeps the samples from the last keyframe at or before time 0. False when out of memory. */
static bool add_sample(struct cut *cut, struct clip_sample sample)
{
    if (sample.key && sample.pts <= 0)
        cut->sample_count = 0;
    /* In an open GOP, pictures shown before the keyframe refer to the GOP before. */
    if (cut->sample_count ? sample.pts < cut->samples[0].pts : !sample.key)
        return true;
    cut->newest_pts = cut->sample_count ? FFMAX(cut->newest_pts, sample.pts) : sample.pts;
    return av_dynarray2_add((void **)&cut->samples, &cut->sample_count, sizeof sample,
                            (const uint8_t *)&sample);
}

/* An unreadable file has none, and is a gap. */
static bool has_format(const struct source_file *source, const AVCodecParameters *format)
{
    return source->scan.sample_count && video_same_format(source->scan.format, format);
}

static int64_t ticks_in_format(const struct cut *cut, const AVCodecParameters *format)
{
    int64_t ticks = 0;
    for (const struct source_file *source = cut->files; source < cut->files + cut->file_count;
         source++) {
        if (has_format(source, format))
            ticks +=
                av_clip64(source->start + source->scan.samples[source->scan.sample_count - 1].pts,
                          0, cut->length) -
                av_clip64(source->start, 0, cut->length);
    }
    return ticks;
}

static int pixels_of(const struct source_file *source)
{
    const struct recording_scan *scan = &source->scan;
    return scan->sample_count ? scan->format->width * scan->format->height : 0;
}

/* A track has one format. There are more when a camera changed its own, or when both of its streams
 * were recorded; the one that shows most of the clip is the best guess at the event. */
static const AVCodecParameters *choose_format(const struct cut *cut)
{
    int most_pixels = 0;
    for (int i = 0; i < cut->file_count; i++)
        most_pixels = FFMAX(most_pixels, pixels_of(&cut->files[i]));
    const AVCodecParameters *best = NULL;
    int64_t best_ticks = -1;
    for (const struct source_file *source = cut->files; source < cut->files + cut->file_count;
         source++) {
        if (!source->scan.sample_count || (best && has_format(source, best)))
            continue;
        int64_t ticks = ticks_in_format(cut, source->scan.format) +
                        (pixels_of(source) == most_pixels ? SIZE_BONUS_TICKS : 0);
        if (ticks > best_ticks) {
            best = source->scan.format;
            best_ticks = ticks;
        }
    }
    return best;
}

/* Returns 0 to go on with the next file, AVERROR_EOF when the clip is complete, or an error. */
static int add_samples(struct cut *cut, const struct source_file *source)
{
    const struct recording_scan *scan = &source->scan;
    int64_t start = source->start - cut->skipped;
    int first = 0;
    if (cut->sample_count && start < cut->newest_pts - LONGEST_GAP_TICKS) {
        /* Both streams have this format, and the other has shown this time already. */
        while (first < scan->sample_count &&
               !(scan->samples[first].key && start + scan->samples[first].pts > cut->newest_pts))
            first++;
    } else if (cut->sample_count) {
        /* Files overlap by a little when a restart has shifted the clock. */
        int64_t joined = av_clip64(start, cut->newest_pts + 1, cut->newest_pts + LONGEST_GAP_TICKS);
        cut->skipped += start - joined;
        start = joined;
    }
    for (int i = first; i < scan->sample_count; i++) {
        struct clip_sample sample = scan->samples[i];
        sample.pts += start;
        sample.file = source->file;
        /* Cutting only before a picture that is shown last leaves no hole among B-frames. */
        if (cut->sample_count && cut->newest_pts + cut->skipped >= cut->length &&
            sample.pts > cut->newest_pts)
            return AVERROR_EOF;
        if (!add_sample(cut, sample))
            return AVERROR(ENOMEM);
    }
    return 0;
}

static int compare_starts(const void *a, const void *b)
{
    const struct source_file *first = a, *second = b;
    return FFDIFFSIGN(first->start, second->start);
}

/* False when out of memory. */
static bool add_files(struct store *store, struct cut *cut)
{
    qsort(cut->files, cut->file_count, sizeof *cut->files, compare_starts);
    for (int i = 0; i < cut->file_count; i++) {
        if (!recording_scan(&store->scans, cut->files[i].file, &cut->files[i].scan))
            return false;
    }
    cut->format = choose_format(cut);
    int result = 0;
    for (int i = 0; result == 0 && i < cut->file_count; i++) {
        if (has_format(&cut->files[i], cut->format))
            result = add_samples(cut, &cut->files[i]);
    }
    return result != AVERROR(ENOMEM);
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

static bool assemble(struct store *store, struct cut *cut, int64_t event, struct clip *clip,
                     struct error *error)
{
    if (!add_files(store, cut))
        return error_no_memory(error);
    if (!cut->sample_count)
        return error_set(error, ERROR_NOT_FOUND,
                         "event %" PRId64 " has no clip: none was recorded yet, or it was evicted",
                         event);

    clip->frame_count = cut->sample_count = FFMIN(cut->sample_count, cut->max_frames);
    int64_t origin = cut->samples[0].pts;
    if (origin < -SHOWN_LEAD_TICKS && cut->samples[cut->sample_count - 1].pts > 0)
        origin = 0;
    for (int i = 0; i < cut->sample_count; i++)
        cut->samples[i].pts -= origin;
    int result = clip_index_build(cut->format, cut->samples, cut->sample_count, &cut->index);
    if (result < 0)
        return error_set(error, ERROR_FAILED, "cannot make the clip: %s", av_err2str(result));
    return list_parts(cut, result, clip) || error_no_memory(error);
}

bool clip_open(void *store, int64_t event, int max_frames, struct clip *out, struct error *error)
{
    struct cut *cut = av_mallocz(sizeof *cut);
    *out = (struct clip){.owner = cut};
    if (!cut)
        return error_no_memory(error);
    cut->max_frames = max_frames;
    bool made = open_files(store, event, cut, error) && assemble(store, cut, event, out, error);
    for (int i = 0; i < cut->file_count; i++)
        recording_scan_clear(&cut->files[i].scan);
    av_freep(&cut->samples);
    if (!made)
        clip_close(store, out);
    return made;
}

void clip_close(void *store, struct clip *clip)
{
    (void)store;
    struct cut *cut = clip->owner;
    for (int i = 0; i < cut->file_count; i++)
        close(cut->files[i].file);
    av_free(cut->index);
    av_free(cut);
    av_free(clip->parts);
    *clip = (struct clip){0};
}
