#include "daemon/scene/tracking/parking.h"

void parking_note(struct parking *parking, struct box box)
{
    parking->boxes[parking->next] = box;
    parking->next = (parking->next + 1) % MAX_PARKED;
}

/* A driver who gets out changes only one end of the box. */
static bool stirs_all_over(struct box parked, struct box piece, const struct detection *detections,
                           int detection_count)
{
    for (int d = 0; d < detection_count; d++)
        if (box_share_inside(detections[d].box, parked) > tuning.parked_piece)
            piece = box_union(piece, detections[d].box);
    return box_share_inside(parked, piece) > tuning.parked_whole;
}

void parking_release(struct parking *parking, struct track *track,
                     const struct detection *detections, int detection_count, double now_s)
{
    for (struct box *parked = parking->boxes; parked < parking->boxes + MAX_PARKED; parked++) {
        if (box_overlap(track->box, *parked) == 0 ||
            box_area(track->box) > tuning.parked_larger * box_area(*parked) ||
            !stirs_all_over(*parked, track->box, detections, detection_count))
            continue;
        parking->vacated = *parked;
        parking->vacated_s = now_s;
        track->path[0] = box_foot(*parked);
        track->path_length = 1;
        parked->x += track->history.carried.x;
        parked->y += track->history.carried.y;
        track->box = track->seen = track->anchor = *parked;
        track->history.traits.area = box_area(*parked);
        *parked = (struct box){0};
        return;
    }
}

static bool is_vacating(const struct parking *parking, double now_s)
{
    return now_s - parking->vacated_s < tuning.resting_s;
}

void parking_follow(struct parking *parking, struct box box, double now_s)
{
    if (is_vacating(parking, now_s) && box_overlap(box, parking->vacated) > 0 &&
        box_area(box) > tuning.parked_piece * box_area(parking->vacated))
        parking->vacated_s = now_s;
}

bool parking_is_gap(const struct parking *parking, struct box box, double now_s)
{
    return is_vacating(parking, now_s) &&
           box_share_inside(box, parking->vacated) > tuning.parked_whole;
}
