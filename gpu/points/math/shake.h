/* The shake of the whole picture. Corners of a reference view, one to a grid cell, are found in
 * each frame, and the shift that most of them share wins. The reference changes seldom, so errors
 * do not add up from frame to frame.
 *
 * Moving light and slow objects also shift corners, so a steady camera starts to count as shaking
 * only when nearly all of them move together, suddenly. */
#pragma once

#include "gpu/points/math/corners.h"
#include "gpu/points/math/lk.h"
#include "gpu/points/point_kernels.h"

enum {
    SHAKE_MAX_TRUST = 15,
    SHAKE_ONSET_VOTE = 3, /* the mean vote of the anchors that report a first shift */
    SHAKE_MIN_AGREEING = 6,
    SHAKE_SUBPIXELS = 256, /* shifts are averaged as integers, in any order */
};

#define SHAKE_MIN_SLOPE 0.5F      /* of an anchor, in grey levels a pixel */
#define SHAKE_STEADY_PIXELS 0.25F /* less than this is measurement noise */
#define SHAKE_ONSET_PIXELS 0.5F
#define SHAKE_MAX_ONSET 0.04F /* of the height; a longer jump means that the camera was moved */
#define SHAKE_MAX_SHIFT 0.2F
#define SHAKE_AVERAGE_S 1.0F
#define SHAKE_STALE_S 1.0F /* a blurred or blocked frame must not become the reference */
#define SHAKE_SOLID_S 0.8F
#define SHAKE_LOST_S 3.0F
#define SHAKE_VIEW_LIFE_S 30.0F
#define SHAKE_REST_S 2.0F
#define SHAKE_RETURN_PIXELS_PER_S 0.05F /* slowly enough for the background model to follow */

LANE_FN float shake_distance(float x, float y)
{
    return sqrtf(x * x + y * y);
}

LANE_FN void shake_place_anchor(const struct shake_args *args, int index, struct anchor *anchor)
{
    const struct plane *picture = &args->current.levels[0][0];
    int width = picture->width / (SHAKE_COLUMNS + 1), height = picture->height / (SHAKE_ROWS + 1);
    struct corner_search search = {{width / 2 + index % SHAKE_COLUMNS * width,
                                    height / 2 + index / SHAKE_COLUMNS * height, width, height},
                                   &args->reference.levels[SHAKE_LEVEL][0],
                                   SHAKE_LEVEL,
                                   2,
                                   NULL,
                                   0};
    struct corner_feature corner = corner_pick(&search);
    anchor->at.x = (float)(corner.x >> SHAKE_LEVEL << SHAKE_LEVEL);
    anchor->at.y = (float)(corner.y >> SHAKE_LEVEL << SHAKE_LEVEL);
    anchor->usable = corner.slope >= SHAKE_MIN_SLOPE;
}

/* Looks for one anchor in the current frame. */
LANE_FN void shake_find_anchor(struct lk_window *window, const struct shake_args *args, int index)
{
    const struct shake_state *state = args->state;
    struct anchor anchor = state->anchors[index];
    if (state->new_view)
        shake_place_anchor(args, index, &anchor);
    /* First at half size from the last shake, which is all that a steady camera needs. Then through
     * all levels from the middle of the swing; but large objects mislead the coarse ones. */
    struct shake guess = state->shaking && state->lost_s > 0 ? state->average : state->shake;
    struct lk_params params = {POINT_WINDOW, SHAKE_LEVEL + 1, 8, 0.03F, 1e-4F, true};
    float least_error = FLT_MAX;
    anchor.found = false;
    for (int attempt = 0; anchor.usable && attempt < 2; attempt++) {
        struct lk_position start = {anchor.at.x + guess.x - state->origin.x,
                                    anchor.at.y + guess.y - state->origin.y};
        struct lk_track track = {anchor.at, start, 0, 0, false};
        track = lk_follow(window, &args->reference, &args->current, SHAKE_LEVEL, &params, track);
        /* A true match differs by less than a misplacement of a pixel or two would cause. */
        if (track.found && track.error < fminf(least_error, 2 + 48 * sqrtf(track.min_eigenvalue))) {
            least_error = track.error;
            anchor.found = true;
            anchor.shift.x = track.to.x - anchor.at.x + state->origin.x;
            anchor.shift.y = track.to.y - anchor.at.y + state->origin.y;
            if (shake_distance(track.to.x - start.x, track.to.y - start.y) < 1)
                break;
        }
        guess = state->average;
        params.levels = args->current.level_count;
    }
    team_sync();
    if (team_member() == 0)
        args->state->anchors[index] = anchor;
}

/* A camera also rolls a little as it shakes, so larger shifts agree less closely. */
LANE_FN float shake_tolerance(struct lk_position shift)
{
    return fminf(0.5F + 0.15F * shake_distance(shift.x, shift.y), 2);
}

/* An anchor's vote for a shift: those that have been right for long count most. */
LANE_FN int shake_vote(const struct anchor *anchor, struct lk_position shift, float tolerance)
{
    float x = anchor->shift.x - shift.x, y = anchor->shift.y - shift.y;
    return anchor->found && x * x + y * y < tolerance * tolerance ? 1 + anchor->trust : 0;
}

struct shake_poll {
    struct lk_position mean;
    int votes, anchors;
};

LANE_FN struct shake_poll shake_poll(const struct anchor *anchors, struct lk_position shift,
                                     float tolerance)
{
    int x = 0, y = 0, votes = 0, count = 0;
    TEAM_FOR (i, SHAKE_ANCHORS) {
        int vote = shake_vote(anchors + i, shift, tolerance);
        x += vote ? vote * (int)lrintf(anchors[i].shift.x * SHAKE_SUBPIXELS) : 0;
        y += vote ? vote * (int)lrintf(anchors[i].shift.y * SHAKE_SUBPIXELS) : 0;
        votes += vote;
        count += vote > 0;
    }
    struct shake_poll poll = {shift, team_sum(votes), team_sum(count)};
    if (poll.votes > 0) {
        poll.mean.x = (float)team_sum(x) / (float)(poll.votes * SHAKE_SUBPIXELS);
        poll.mean.y = (float)team_sum(y) / (float)(poll.votes * SHAKE_SUBPIXELS);
    }
    return poll;
}

struct shake_election {
    struct shake_poll winner; /* without anchors if too few agree */
    bool clear;               /* enough to start shaking */
};

LANE_FN struct shake_election shake_elect(const struct shake_state *state, float height)
{
    const struct anchor *anchors = state->anchors;
    struct lk_position none = {0, 0};
    int usable = 0, found = 0, best = 0;
    TEAM_FOR (i, SHAKE_ANCHORS) {
        usable += anchors[i].usable ? 1 + anchors[i].trust : 0;
        found += anchors[i].found ? 1 + anchors[i].trust : 0;
    }
    usable = team_sum(usable);
    found = team_sum(found);
    struct shake_election election = {shake_poll(anchors, none, shake_tolerance(none)), false};
    struct shake_poll *poll = &election.winner;
    if (2 * poll->votes <= found) {
        TEAM_FOR (i, SHAKE_ANCHORS) {
            int votes = 0;
            float tolerance = shake_tolerance(anchors[i].shift);
            for (int j = 0; anchors[i].found && j < SHAKE_ANCHORS; j++)
                votes += shake_vote(anchors + j, anchors[i].shift, tolerance);
            best = votes * SHAKE_ANCHORS + i > best ? votes * SHAKE_ANCHORS + i : best;
        }
        poll->mean = anchors[team_max(best) % SHAKE_ANCHORS].shift;
    }
    for (int pass = 0; pass < 2; pass++)
        *poll = shake_poll(anchors, poll->mean, 2 * shake_tolerance(poll->mean));
    /* Unless the camera rolls, those a little off were pulled by something that moves. */
    struct shake_poll core = shake_poll(anchors, poll->mean, shake_tolerance(none));
    if (2 * core.votes > poll->votes)
        poll->mean = core.mean;
    float distance = shake_distance(poll->mean.x, poll->mean.y);
    int still = shake_poll(anchors, none, SHAKE_STEADY_PIXELS).votes;
    if (poll->anchors < SHAKE_MIN_AGREEING || 2 * poll->votes < found ||
        distance > SHAKE_MAX_SHIFT * height)
        poll->anchors = 0;
    election.clear = poll->anchors > 0 && poll->votes >= SHAKE_ONSET_VOTE * poll->anchors &&
                     2 * poll->votes > usable && 6 * still < poll->votes &&
                     distance > SHAKE_ONSET_PIXELS && distance < SHAKE_MAX_ONSET * height;
    return election;
}

/* Follows the change between steady and shaking, and gives the shake to report. */
LANE_FN struct shake shake_follow(struct shake_state *state, struct shake_election election,
                                  float elapsed_s)
{
    struct shake measured = {election.winner.mean.x, election.winner.mean.y}, none = {0, 0};
    state->lost_s = election.winner.anchors == 0 ? state->lost_s + elapsed_s : 0;
    if (election.winner.anchors == 0) {
        state->shaking &= state->lost_s < SHAKE_LOST_S;
        return state->shaking ? state->shake : none;
    }
    float distance = shake_distance(measured.x, measured.y);
    float swing = shake_distance(measured.x - state->average.x, measured.y - state->average.y);
    float share = elapsed_s / (elapsed_s + SHAKE_AVERAGE_S);
    state->average.x += (measured.x - state->average.x) * share;
    state->average.y += (measured.y - state->average.y) * share;
    state->rest_s = swing < SHAKE_STEADY_PIXELS ? state->rest_s + elapsed_s : 0;
    state->shaking |= election.clear && swing > SHAKE_ONSET_PIXELS;
    if (state->shaking && state->rest_s > SHAKE_REST_S) {
        /* A camera that has come to rest somewhere new is led back to a shake of 0. */
        state->shaking = distance > SHAKE_STEADY_PIXELS;
        share = SHAKE_RETURN_PIXELS_PER_S * elapsed_s / fmaxf(distance, SHAKE_STEADY_PIXELS);
        state->origin.x -= measured.x * fminf(share, 1);
        state->origin.y -= measured.y * fminf(share, 1);
    }
    return state->shaking ? measured : none;
}

/* Decides whether this frame becomes the reference view. While the camera shakes, only a frame
 * whose own shake is known may. */
LANE_FN void shake_review(struct shake_state *state, int agreeing, float elapsed_s)
{
    if (state->new_view) {
        state->age_s = state->stale_s = 0;
        state->most_agreeing = 0;
    }
    bool stale = agreeing == 0 || 2 * agreeing < state->most_agreeing;
    state->most_agreeing = agreeing > state->most_agreeing ? agreeing : state->most_agreeing;
    state->age_s += elapsed_s;
    state->stale_s = stale ? state->stale_s + elapsed_s : 0;
    state->new_view = stale ? state->stale_s >= SHAKE_STALE_S &&
                                  (4 * agreeing > state->most_agreeing || !state->shaking)
                            : state->age_s >= SHAKE_VIEW_LIFE_S;
    if (state->new_view)
        state->origin = state->shake;
    if (state->new_view && !state->shaking)
        state->average = state->shake;
}

/* One team runs this after every anchor has been looked for. */
LANE_FN void shake_conclude(const struct shake_args *args, struct shake_state *state)
{
    struct shake_election election = {{{0, 0}, 0, 0}, false};
    if (!args->restart)
        election = shake_elect(state, (float)args->current.levels[0][0].height);
    struct shake_poll poll = election.winner;
    /* Ripples also match a recent reference view, so anchors gain trust only against an old one. */
    int reward = !state->new_view && state->age_s >= SHAKE_SOLID_S;
    team_sync();
    TEAM_FOR (i, poll.anchors > 0 ? SHAKE_ANCHORS : 0) {
        struct anchor *anchor = state->anchors + i;
        bool agrees = shake_vote(anchor, poll.mean, 2 * shake_tolerance(poll.mean));
        anchor->trust = clamp_index(anchor->trust + (agrees ? reward : -2), SHAKE_MAX_TRUST + 1);
    }
    if (team_member() != 0)
        return;
    if (args->restart) {
        struct shake none = {0, 0};
        state->shake = state->change = state->origin = state->average = none;
        state->shaking = false;
        state->new_view = true;
    } else {
        struct shake shake = shake_follow(state, election, args->elapsed_s);
        state->change.x = shake.x - state->shake.x;
        state->change.y = shake.y - state->shake.y;
        state->shake = shake;
        shake_review(state, poll.anchors, args->elapsed_s);
    }
    args->report->shake = state->shake;
    args->report->new_view = state->new_view;
}
