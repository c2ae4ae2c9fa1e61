#include "daemon/store/video/cut.h"

#include "daemon/store/video/recording.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Where video is missing, the clip goes on after this long. */
    LONGEST_GAP_TICKS = 2 * TICKS_PER_S,
    /* The largest pictures are taken even if they show this much less of the clip. */
    SIZE_BONUS_TICKS = 2 * TICKS_PER_S,
    /* A pause is no gap unless it lasts this long, and for several pictures. */
    SHORTEST_GAP_TICKS = TICKS_PER_S / 2,
};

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
static bool has_format(const struct source_file *source, const struct recording_scan *format)
{
    return source->scan.sample_count && video_same_format(source->scan.format, format->format) &&
           orientation_equal(source->scan.orientation, format->orientation);
}

static int64_t end_of(const struct source_file *source)
{
    return source->start + source->scan.samples[source->scan.sample_count - 1].pts;
}

static int64_t ticks_in_format(const struct cut *cut, const struct recording_scan *format)
{
    int64_t ticks = 0;
    for (const struct source_file *source = cut->files; source < cut->files + cut->file_count;
         source++) {
        if (has_format(source, format))
            ticks += av_clip64(end_of(source), 0, cut->length) -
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
static const struct recording_scan *choose_format(const struct cut *cut)
{
    int most_pixels = 0;
    for (int i = 0; i < cut->file_count; i++)
        most_pixels = FFMAX(most_pixels, pixels_of(&cut->files[i]));
    const struct recording_scan *best = NULL;
    int64_t best_ticks = -1;
    for (const struct source_file *source = cut->files; source < cut->files + cut->file_count;
         source++) {
        if (!source->scan.sample_count || (best && has_format(source, best)))
            continue;
        /* One that begins in the post-roll shows nothing of the event. */
        if (best && source->start >= cut->length - (int64_t)POST_ROLL_S * TICKS_PER_S)
            break;
        int64_t ticks = ticks_in_format(cut, &source->scan) +
                        (pixels_of(source) == most_pixels ? SIZE_BONUS_TICKS : 0);
        if (ticks > best_ticks) {
            best = &source->scan;
            best_ticks = ticks;
        }
    }
    return best;
}

/* That of the largest pictures at its start. The files are in order. */
static const struct recording_scan *choose_first_format(const struct cut *cut)
{
    const struct source_file *best = NULL;
    int64_t latest = INT64_MAX;
    for (const struct source_file *source = cut->files; source < cut->files + cut->file_count;
         source++) {
        if (!source->scan.sample_count || source->start > latest)
            continue;
        latest = FFMIN(latest, FFMAX(source->start, 0) + SIZE_BONUS_TICKS);
        bool overlaps = best && source->start < end_of(best);
        if (!best || (overlaps && pixels_of(source) > pixels_of(best)))
            best = source;
    }
    return best ? &best->scan : NULL;
}

/* Whether another format has video between the last sample and `until`. */
static bool would_leave_out_video(const struct cut *cut, int64_t until)
{
    int64_t since = cut->newest_pts + cut->skipped;
    for (const struct source_file *source = cut->files; source < cut->files + cut->file_count;
         source++) {
        if (!source->scan.sample_count || has_format(source, cut->format))
            continue;
        /* The other stream of a camera always runs over by a little. */
        int64_t least = source->start < since ? SIZE_BONUS_TICKS : 0;
        if (FFMIN(end_of(source), until) - FFMAX(source->start, since) > least)
            return true;
    }
    return false;
}

/* Returns 0 to go on with the next file, AVERROR_EOF when the clip is complete, or an error. */
static int add_samples(struct cut *cut, struct source_file *source)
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
    source->place = start;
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

bool cut_choose_samples(struct store *store, struct cut *cut)
{
    qsort(cut->files, cut->file_count, sizeof *cut->files, compare_starts);
    for (int i = 0; i < cut->file_count; i++) {
        if (!recording_scan(&store->scans, cut->files[i].file, &cut->files[i].scan))
            return false;
    }
    cut->format = cut->is_export ? choose_first_format(cut) : choose_format(cut);
    int result = 0;
    for (int i = 0; result == 0 && i < cut->file_count; i++) {
        if (!has_format(&cut->files[i], cut->format))
            continue;
        if (cut->is_export && cut->sample_count && would_leave_out_video(cut, cut->files[i].start))
            break;
        result = add_samples(cut, &cut->files[i]);
    }
    cut->is_incomplete |= cut->is_export && would_leave_out_video(cut, cut->length);
    return result != AVERROR(ENOMEM);
}

static int64_t picture_ticks(const struct source_file *source)
{
    return (end_of(source) - source->start) / FFMAX(source->scan.sample_count - 1, 1);
}

bool cut_list_spans(const struct cut *cut, int64_t origin, struct clip *clip)
{
    const struct source_file *source = cut->files;
    struct clip_span *span = NULL;
    int64_t newest = INT64_MIN;
    for (int i = 0; i < cut->sample_count; i++) {
        const struct clip_sample *sample = &cut->samples[i];
        while (source->file != sample->file)
            source++;
        if (sample->pts <= newest || sample->pts < origin)
            continue;
        int64_t gap_ticks = FFMAX(SHORTEST_GAP_TICKS, 5 * picture_ticks(source));
        struct clip_span next = {.time = source->time +
                                         (double)(sample->pts - source->place) / TICKS_PER_S,
                                 .clip_s = (double)(sample->pts - origin) / TICKS_PER_S};
        bool goes_on = span && sample->pts - newest < gap_ticks &&
                       fabs(next.time - span->time - (next.clip_s - span->clip_s)) * TICKS_PER_S <
                           SHORTEST_GAP_TICKS;
        if (!goes_on && !(span = av_dynarray2_add((void **)&clip->spans, &clip->span_count,
                                                  sizeof next, (const uint8_t *)&next)))
            return false;
        span->duration_s = next.clip_s - span->clip_s + (double)picture_ticks(source) / TICKS_PER_S;
        newest = sample->pts;
    }
    return true;
}

void cut_forget_samples(struct cut *cut)
{
    for (int i = 0; i < cut->file_count; i++)
        recording_scan_clear(&cut->files[i].scan);
    av_freep(&cut->samples);
}

void cut_free(struct cut *cut)
{
    if (!cut)
        return;
    cut_forget_samples(cut);
    for (int i = 0; i < cut->file_count; i++)
        close(cut->files[i].file);
    av_free(cut->index);
    av_free(cut);
}
