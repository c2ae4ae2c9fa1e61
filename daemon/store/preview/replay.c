#include "daemon/store/preview/replay.h"

#include <libavutil/common.h>

#include <math.h>

/* The longest time between two frames with something in view. */
static const double STEP_S = 0.21;
/* Sample times are rounded, so those of one frame differ by up to this. */
static const double SAME_FRAME_S = 0.002;

static void read_piece(struct path_replay *replay)
{
    do
        replay->has_next = trail_next(replay->sql, replay->query, &replay->next);
    while (replay->has_next && !replay->next.count);
}

void replay_begin(struct path_replay *replay, struct sql *sql, const struct camera_period *period,
                  float aspect)
{
    replay->sql = sql;
    replay->query = trail_query(sql, period->camera, period->since, period->until);
    replay->frame = (struct rules_input){
        .time.label = period->since - STEP_S, .aspect = aspect, .objects = replay->objects};
    read_piece(replay);
}

static double next_frame_time(const struct path_replay *replay)
{
    double now = replay->frame.time.label, time = now + STEP_S;
    /* After a pause, an empty frame lets the events from before it end. */
    if (!replay->lane_count)
        time = fmax(time, replay->next.time - STEP_S / 2);
    if (replay->has_next)
        time = fmin(time, replay->next.time);
    for (int i = 0; i < replay->lane_count; i++) {
        const struct replay_lane *lane = &replay->lanes[i];
        if (lane->sample + 1 < lane->piece.count)
            time = fmin(time, trail_time(&lane->piece, lane->sample + 1));
    }
    return time;
}

static uint32_t alias_for(struct path_replay *replay, const struct trail_piece *piece)
{
    int slot = 0;
    while (slot < REPLAY_RUNS && replay->runs[slot] != piece->details.run)
        slot++;
    if (slot == REPLAY_RUNS) {
        slot = ++replay->run_count % REPLAY_RUNS;
        replay->runs[slot] = piece->details.run;
    }
    return piece->object * REPLAY_RUNS + slot;
}

struct stored_object replay_identify(const struct path_replay *replay, uint32_t alias)
{
    return (struct stored_object){replay->runs[alias % REPLAY_RUNS], alias / REPLAY_RUNS};
}

/* A piece takes the lane of its object's last one. */
static void admit(struct path_replay *replay, const struct trail_piece *piece)
{
    struct replay_lane *lane = replay->lanes, *end = lane + replay->lane_count;
    uint32_t alias = alias_for(replay, piece);
    while (lane < end && lane->alias != alias)
        lane++;
    if (lane == replay->lanes + FF_ARRAY_ELEMS(replay->lanes))
        return;
    if (lane == end) {
        lane->alias = alias;
        lane->born_time = lane->still_time = piece->time;
        replay->lane_count++;
    }
    lane->piece = *piece;
    lane->sample = 0;
}

/* Over the last few samples, as the tracker's own is smoothed. */
static struct point velocity_at(const struct trail_piece *piece, int sample)
{
    int first = FFMAX(sample - 2, 0), last = FFMIN(sample + 1, piece->count - 1);
    struct point from = box_centre(trail_box(piece->samples[first]));
    struct point to = box_centre(trail_box(piece->samples[last]));
    float elapsed_s =
        (float)FFMAX(trail_time(piece, last) - trail_time(piece, first), SAME_FRAME_S);
    return (struct point){(to.x - from.x) / elapsed_s, (to.y - from.y) / elapsed_s};
}

/* False when the rules did not see it at this time. */
static bool describe(struct replay_lane *lane, double time, struct scene_object *object)
{
    const struct trail_piece *piece = &lane->piece;
    const struct trail_details *details = &piece->details;
    struct trail_note note = details->notes[lane->sample];
    struct box box = trail_box(piece->samples[lane->sample]);
    double since = trail_time(piece, lane->sample);
    if (note.state & TRAIL_UNCONFIRMED)
        return false;
    if (time > since + SAME_FRAME_S) {
        int next = lane->sample + 1;
        if (details->notes[next].state & TRAIL_ARRIVES)
            return false;
        box = box_between(box, trail_box(piece->samples[next]),
                          (float)((time - since) / (trail_time(piece, next) - since)));
    }
    if (!(note.state & OBJECT_STILL))
        lane->still_time = time;
    object_set_state(object, note.state, (float)(time - lane->still_time));
    struct tracked_object *record = &object->record;
    record->id = lane->alias;
    record->box = box;
    record->velocity = velocity_at(piece, lane->sample);
    record->age_s = (float)(time - lane->born_time);
    record->class = note.class < CLASS_COUNT ? note.class : CLASS_UNKNOWN;
    record->distance_m = (float)details->distance_cm / 100;
    record->path_length = note.state & TRAIL_ARRIVES ? 1 : 0;
    record->path[0] = details->origin;
    return true;
}

bool replay_next(struct path_replay *replay)
{
    if (!replay->lane_count && !replay->has_next)
        return false;
    double time = next_frame_time(replay);
    for (; replay->has_next && replay->next.time <= time + SAME_FRAME_S; read_piece(replay))
        admit(replay, &replay->next);
    struct rules_input *frame = &replay->frame;
    frame->time = (struct scene_time){time, time};
    frame->object_count = 0;
    int kept = 0;
    for (int i = 0; i < replay->lane_count; i++) {
        struct replay_lane *lane = &replay->lanes[i];
        int last = lane->piece.count - 1;
        if (time > trail_time(&lane->piece, last) + SAME_FRAME_S)
            continue;
        while (lane->sample < last &&
               trail_time(&lane->piece, lane->sample + 1) <= time + SAME_FRAME_S)
            lane->sample++;
        if (frame->object_count < TRACKS_MAX_OBJECTS)
            frame->object_count += describe(lane, time, &replay->objects[frame->object_count]);
        if (kept++ != i)
            replay->lanes[kept - 1] = *lane;
    }
    replay->lane_count = kept;
    return true;
}
