#include "daemon/camera/snapshot_search.h"

#include "base/clock.h"
#include "daemon/camera/frame_picture.h"
#include "daemon/camera/likeness.h"
#include "daemon/camera/view_match.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* How far from the expected time frames are compared, at first and if that finds nothing. */
static const double NARROW_S = 0.12, WIDE_S = 2;
/* The GOP before is not decoded for the sake of this much. */
static const double NEAR_S = 0.07;
static const double POLL_S = 0.04;
/* Video that has not come this long before the deadline is not waited for. */
static const double DECODING_S = 1;
static const double SHORTEST_WIDE_PAUSE_S = 30, LONGEST_WIDE_PAUSE_S = 300;
/* A longer way from the keyframe would keep a thread from other cameras for seconds. */
static const int MAX_PACKETS = 600;

/* Likenesses: of the very frame; of one that will do where it was expected; below which it shows
 * something else; and by which a frame must beat one that is a second nearer to the expected time.
 */
static const float SURE = 0.97F, GOOD = 0.9F, UNLIKE = 0.6F, COST_PER_S = 0.01F;

struct frame_comparison {
    struct snapshot_subject subject;
    struct framer *framer;
    double expected_s, reach_s;

    bool shows_scene;
    double first_s, last_s; /* of the frames compared */
    struct video_frame *best;
    struct box view; /* in `best` */
    float best_score, best_likeness, worst_likeness;
    bool is_over;
};

static double time_of(const struct video_frame *frame)
{
    return (double)frame->pts_us * 1e-6;
}

/* Takes over `frame`. */
static void compare(struct frame_comparison *comparison, struct video_frame *frame)
{
    double time_s = time_of(frame), error_s = time_s - comparison->expected_s;
    struct video_frame shown;
    if (frame->damaged || !framer_apply(comparison->framer, frame, &shown, NULL)) {
        video_frame_free(frame);
        return;
    }
    if (!comparison->best)
        comparison->first_s = time_s;
    comparison->last_s = time_s;
    struct box view;
    float scene = subject_find_view(&comparison->subject, &shown.pixels, &view);
    float likeness = subject_likeness(&comparison->subject, &shown.pixels, view);
    comparison->shows_scene |= fmaxf(scene, likeness) > UNLIKE;
    likeness = likeness > UNLIKE ? likeness : 0;
    float score = likeness - COST_PER_S * (float)fabs(error_s);
    comparison->worst_likeness = fminf(comparison->worst_likeness, likeness);
    if (!comparison->best || score > comparison->best_score) {
        FFSWAP(struct video_frame *, comparison->best, frame);
        comparison->view = view;
        comparison->best_score = score;
        comparison->best_likeness = likeness;
    }
    video_frame_free(frame);
    /* A sure frame near the expected time will do. Elsewhere, a better one may follow. */
    double best_s = time_of(comparison->best);
    bool is_expected = fabs(best_s - comparison->expected_s) <= NEAR_S / 2;
    comparison->is_over =
        error_s >= comparison->reach_s ||
        (comparison->best_likeness >= SURE && (is_expected || time_s > best_s + NARROW_S));
}

static void compare_frames(struct frame_comparison *comparison, struct video_cursor *cursor,
                           double deadline_s, const atomic_bool *cancelled)
{
    double from_s = comparison->expected_s - fmax(comparison->reach_s, DECODING_S);
    struct video_frame *frame;
    while (!comparison->is_over && video_cursor_step(cursor, &frame)) {
        if (frame && time_of(frame) >= from_s)
            compare(comparison, frame);
        else
            video_frame_free(frame);
        comparison->is_over |= *cancelled || clock_monotonic_s() > deadline_s;
    }
}

/* A narrow search goes on from the one before, unless the frame may lie behind that. */
static void compare_video(struct frame_comparison *comparison, const struct snapshot_search *search,
                          const struct packet_queue *video, struct video_cursor *cursor,
                          const atomic_bool *cancelled)
{
    const struct frame_comparison start = *comparison;
    double wanted_s = search->is_wide ? -INFINITY : comparison->expected_s;
    bool goes_on = video_cursor_seek(cursor, video, wanted_s);
    compare_frames(comparison, cursor, search->deadline_s, cancelled);
    if (!goes_on || comparison->best_likeness >= SURE ||
        (comparison->best_likeness >= GOOD && time_of(comparison->best) > comparison->first_s))
        return;
    video_frame_free(comparison->best);
    *comparison = start;
    video_cursor_seek(cursor, video, -INFINITY);
    compare_frames(comparison, cursor, search->deadline_s, cancelled);
}

/* Whether a frame that was not compared may be more alike. */
static bool is_doubtful(const struct frame_comparison *comparison,
                        const struct alignment *alignment)
{
    double best_s = time_of(comparison->best);
    bool at_an_end = best_s == comparison->first_s || best_s == comparison->last_s;
    return comparison->best_likeness < (alignment->is_known ? GOOD : SURE) ||
           (at_an_end && fabs(best_s - comparison->expected_s) > NEAR_S);
}

static void learn(struct alignment *alignment, const struct snapshot_search *search,
                  const struct frame_comparison *comparison, double now_s)
{
    double error_s = time_of(comparison->best) - comparison->expected_s;
    /* Something at rest is alike in every frame, and tells no time. */
    bool stands_out = comparison->best_likeness > UNLIKE &&
                      1 - comparison->worst_likeness > 2 * (1 - comparison->best_likeness) + 0.02F;
    if (stands_out && !search->is_quick) {
        alignment->is_known = true;
        alignment->lag_s += error_s;
    }
    if (!search->is_wide)
        return;
    bool gained = stands_out && fabs(error_s) > NARROW_S;
    alignment->wide_pause_s =
        gained ? 0
               : av_clipd(2 * alignment->wide_pause_s, SHORTEST_WIDE_PAUSE_S, LONGEST_WIDE_PAUSE_S);
    alignment->next_wide_s = now_s + alignment->wide_pause_s;
}

static bool replace_snapshot(struct snapshot_search *search,
                             const struct frame_comparison *comparison, struct object_marks *marks)
{
    /* The scene without its subject is no evidence. Another scene may be, but boxes do not fit it.
     */
    if (comparison->shows_scene && comparison->best_likeness <= UNLIKE)
        return false;
    marks->count = comparison->shows_scene ? marks->count : 0;
    for (int i = 0; i < marks->count; i++)
        marks->items[i].box = box_in_view(marks->items[i].box, comparison->view);
    struct image picture = {0};
    struct video_frame shown;
    struct encoded file;
    bool made = framer_apply(comparison->framer, comparison->best, &shown, NULL) &&
                frame_picture(&shown, INT_MAX, &picture) &&
                snapshot_encode(&picture, marks, &file, NULL);
    image_free(&picture);
    if (made) {
        free(search->snapshot.bytes);
        search->snapshot = file;
        search->shows_scene = comparison->shows_scene;
        search->view = comparison->view;
    }
    return made;
}

static bool check_view(const struct snapshot_search *search,
                       const struct frame_comparison *comparison, struct recorder *recorder)
{
    struct image picture = {0};
    struct video_frame shown;
    bool match = jpeg_decode(&search->snapshot, 0, &picture, NULL) &&
                 framer_apply(comparison->framer, comparison->best, &shown, NULL) &&
                 views_match(&picture, &shown.pixels, comparison->framer);
    image_free(&picture);
    if (match)
        recorder_approve(recorder, time_of(comparison->best));
    return match;
}

static bool read_subject(const struct snapshot_search *search, struct object_marks *marks,
                         struct snapshot_subject *out)
{
    struct image picture = {0};
    snapshot_marks(&search->snapshot, marks);
    bool read = jpeg_decode(&search->snapshot, 0, &picture, NULL);
    if (read)
        subject_init(out, &picture, marks, search->box);
    image_free(&picture);
    return read;
}

bool snapshot_search_has_time(const struct alignment *alignment, double now_s, double deadline_s)
{
    return now_s + alignment->lag_s + NARROW_S < deadline_s - DECODING_S;
}

enum search_outcome snapshot_search_step(struct snapshot_search *search,
                                         struct alignment *alignment, struct recorder *recorder,
                                         struct video_cursor *cursor, const atomic_bool *cancelled,
                                         double now_s)
{
    struct time_span connection = recorder_unbroken(recorder);
    if (connection.start_s != alignment->connected_s)
        *alignment = (struct alignment){connection.start_s, .lag_s = alignment->lag_s};
    double newest_s = connection.end_s;
    /* After a relay's first burst, a stream's time is ahead of the clock for a while. */
    if (!search->has_begun)
        search->moment_s += fmax(newest_s - now_s, 0);
    search->has_begun = true;
    struct frame_comparison comparison = {.expected_s = search->moment_s + alignment->lag_s,
                                          .reach_s = search->is_wide ? WIDE_S : NARROW_S,
                                          .worst_likeness = 1};
    struct time_span span = {comparison.expected_s - (search->is_wide ? WIDE_S : NEAR_S),
                             comparison.expected_s + comparison.reach_s};
    double latest_s = search->deadline_s - DECODING_S;
    if (newest_s < span.end_s && now_s < latest_s) {
        search->due_s = fmin(fmax(span.end_s, now_s + POLL_S), latest_s);
        return SEARCH_GOES_ON;
    }

    struct object_marks marks;
    struct packet_queue video = {0};
    recorder_copy(recorder, span, &video);
    if (now_s < search->deadline_s && video.packets <= MAX_PACKETS &&
        read_subject(search, &marks, &comparison.subject) &&
        (comparison.framer = recorder_framer(recorder)))
        compare_video(&comparison, search, &video, cursor, cancelled);
    packet_queue_clear(&video);
    if (!comparison.best) {
        framer_destroy(comparison.framer);
        return SEARCH_FAILED;
    }

    enum search_outcome outcome = SEARCH_FAILED;
    bool doubtful = is_doubtful(&comparison, alignment);
    bool was_cut_short = *cancelled || clock_monotonic_s() > search->deadline_s;
    if (doubtful && was_cut_short) {
        outcome = SEARCH_FAILED;
    } else if (doubtful && !search->is_wide && !search->is_quick &&
               now_s >= alignment->next_wide_s) {
        search->is_wide = true;
        outcome = SEARCH_GOES_ON;
    } else if (!search->checks_view) {
        learn(alignment, search, &comparison, now_s);
        if (recorder_is_approved(recorder) && replace_snapshot(search, &comparison, &marks))
            outcome = SEARCH_FOUND;
    } else if (check_view(search, &comparison, recorder)) {
        learn(alignment, search, &comparison, now_s);
        outcome = SEARCH_FOUND;
    }
    video_frame_free(comparison.best);
    framer_destroy(comparison.framer);
    return outcome;
}
