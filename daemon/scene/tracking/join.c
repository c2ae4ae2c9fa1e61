/* Which blobs are fragments of one thing. */
#include "daemon/scene/tracking/groups.h"

/* Specks alone do not keep a track in view, but a head and two feet around a sign do. */
static int find_main_blob(const struct track *track, const struct vision_motion_result *motion)
{
    int best = NOTHING;
    float best_fit = 0, area = box_area(track->box), foreground = 0;
    for (int b = 0; b < motion->blob_count; b++) {
        struct box box = blob_box(&motion->blobs[b]);
        float shared = box_overlap(track->box, box);
        if (shared < tuning.member_overlap * lesser(area, box_area(box)))
            continue;
        foreground += (float)motion->blobs[b].area * shared / box_area(box);
        float fit = shared / area + box_iou(track->box, box);
        if (fit > best_fit) {
            best_fit = fit;
            best = b;
        }
    }
    return foreground > tuning.member_foreground * area ? best : NOTHING;
}

static void begin_groups(struct groups *groups, const struct tracker *tracker,
                         const struct tracking_frame *frame)
{
    const struct vision_motion_result *motion = frame->motion;
    groups->count = motion->blob_count;
    for (int b = 0; b < groups->count; b++) {
        const struct vision_blob *blob = &motion->blobs[b];
        groups->list[b] = (struct group){
            .box = blob_box(blob),
            .traits = {(float)blob->area, blob->edge_frame, blob->edge_background, blob->contrast},
            .ghost = blob->verdict == VISION_BLOB_GHOST,
            .holder = NOTHING,
            .joined = NOTHING};
    }
    for (int i = 0; i < motion->point_count; i++) {
        const struct trail *trail = &tracker->trails.now[i];
        if (motion->points[i].blob < 0 || trail->age_s == 0)
            continue;
        struct group *group = &groups->list[motion->points[i].blob];
        blend_point(&group->velocity, trail->velocity, 1 / (float)++group->points);
    }
    for (int t = 0; t < tracker->count; t++) {
        const struct track *track = &tracker->tracks[t];
        bool present = track_in_view(track, frame) && !track->recognition.standing;
        int blob = present ? find_main_blob(track, motion) : NOTHING;
        groups->main_blobs[t] = blob;
        if (blob == NOTHING)
            continue;
        int *holder = &groups->list[blob].holder;
        if (*holder == NOTHING || box_area(track->box) > box_area(tracker->tracks[*holder].box))
            *holder = t;
    }
}

/* 1 for two people of one height next to each other; 0 for pieces above one another. */
static float abreast(struct box a, struct box b)
{
    struct box both = box_union(a, b);
    float shorter = lesser(a.height, b.height) / both.height;
    float apart = 1 - box_overlap(a, b) / lesser(box_area(a), box_area(b));
    return box_upright(a) && box_upright(b) ? shorter * shorter * apart : 0;
}

static float join_cost(const struct tracker *tracker, const struct group *large,
                       const struct group *small)
{
    float area = large->traits.area + small->traits.area, size = sqrtf(area), cost = 0;
    if (large->holder != NOTHING)
        cost -= tuning.join_held * box_share_inside(small->box, tracker->tracks[large->holder].box);
    struct point gap = box_gap(large->box, small->box);
    cost += (gap.x / tuning.join_across + gap.y / tuning.join_down) / size;
    if (cost >= 1)
        return cost;
    struct box both = box_union(large->box, small->box);
    float faster = greater(point_length(large->velocity), point_length(small->velocity));
    float parting = point_distance(large->velocity, small->velocity) /
                    (size * tuning.join_speed + faster * tuning.join_speed_share);
    float sideways = 1 - greater(large->box.width, small->box.width) / both.width;
    return cost + (large->points && small->points ? parting : tuning.join_unknown) +
           tuning.join_hollow * greater(box_area(both) / area - tuning.join_roomy, 0) +
           tuning.join_wider * sideways +
           tuning.join_ghost * (float)(large->ghost != small->ghost) +
           tuning.join_abreast * abreast(large->box, small->box) +
           tuning.join_rivals * (float)(large->holder != NOTHING && small->holder != NOTHING);
}

static void take_in(struct groups *groups, int index, struct group *small)
{
    struct group *large = &groups->list[index];
    float area = large->traits.area + small->traits.area;
    blend_traits(&large->traits, &small->traits, small->traits.area / area);
    large->traits.area = area;
    large->box = box_union(large->box, small->box);
    large->points += small->points;
    if (small->points)
        blend_point(&large->velocity, small->velocity, (float)small->points / (float)large->points);
    if (large->holder == NOTHING)
        large->holder = small->holder;
    small->joined = index;
}

/* The larger group, or the one with a track, that a group joins most cheaply. */
static int best_host(const struct groups *groups, const struct tracker *tracker,
                     const struct group *small)
{
    int best = NOTHING;
    float least = 1;
    for (int g = 0; g < groups->count; g++) {
        const struct group *large = &groups->list[g];
        if (large == small || large->joined != NOTHING || large->traits.area < small->traits.area)
            continue;
        float cost = join_cost(tracker, large, small);
        if (cost < least) {
            least = cost;
            best = g;
        }
    }
    return best;
}

void groups_join(struct groups *groups, const struct tracker *tracker,
                 const struct tracking_frame *frame)
{
    begin_groups(groups, tracker, frame);
    /* A group that has grown may reach further, so there is a second round. */
    for (int round = 0; round < 2; round++) {
        for (int g = 0; g < groups->count; g++) {
            struct group *group = &groups->list[g];
            int host = group->joined == NOTHING ? best_host(groups, tracker, group) : NOTHING;
            if (host != NOTHING)
                take_in(groups, host, group);
        }
    }
}
