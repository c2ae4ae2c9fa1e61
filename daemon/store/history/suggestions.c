#include "daemon/store/history/suggestions.h"

#include "daemon/store/history/incidents.h"

#include <libavutil/avstring.h>
#include <libavutil/common.h>

#include <math.h>
#include <stdlib.h>

enum {
    MAX_INCIDENTS = 200, /* the newest */
    LEAST_INCIDENTS = 3,
};

/* Of the picture. Ignoring more would blind the camera rather than mend it. */
static const float LARGEST_AREA = 0.2f;
static const float MARGIN = 0.01f;

/* The box around all that its objects touched; empty if it had none. */
static bool find_place(struct sql *sql, const struct incident *incident, struct box *place,
                       struct error *error)
{
    struct object_path *paths = NULL;
    int count = 0;
    bool found = incident_paths(sql, incident, &paths, &count, error);
    *place = (struct box){0};
    for (int i = 0; i < count; i++)
        for (int j = 0; j < paths[i].length; j++) {
            struct box box = paths[i].samples[j].box;
            *place = box_area(*place) > 0 ? box_union(*place, box) : box;
        }
    object_paths_free(paths, count);
    return found;
}

static bool can_join(struct box a, struct box b)
{
    return box_overlap(a, b) > fminf(box_area(a), box_area(b)) / 3 &&
           box_area(box_union(a, b)) <= LARGEST_AREA;
}

static void add_incident(struct suggestion *groups, int *count, const struct incident *incident,
                         struct box place)
{
    struct suggestion *group = groups;
    while (group < groups + *count && !can_join(group->place, place))
        group++;
    if (group == groups + *count)
        groups[(*count)++] = (struct suggestion){.place = place};
    group->place = box_union(group->place, place);
    if (!group->picture_event)
        group->picture_event = incident->picture_event;
    if (group->incident_count < (int)FF_ARRAY_ELEMS(group->incidents))
        group->incidents[group->incident_count++] = incident->id;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct suggestion *first = a, *second = b;
    return second->incident_count - first->incident_count;
}

static struct box with_margin(struct box box)
{
    float left = fmaxf(box.x - MARGIN, 0), top = fmaxf(box.y - MARGIN, 0);
    return (struct box){left, top, fminf(box.x + box.width + MARGIN, 1) - left,
                        fminf(box.y + box.height + MARGIN, 1) - top};
}

bool suggestions_find(struct sql *sql, const struct camera_period *period, struct suggestion *out,
                      int capacity, int *count, struct error *error)
{
    struct suggestion groups[MAX_INCIDENTS];
    int group_count = 0;
    char name[NAME_SIZE];
    av_strlcpy(name, period->camera, sizeof name);
    struct camera_set camera = {1, &name};
    struct incident_query query = {
        .events = {.cameras = &camera, .since = period->since, .until = period->until},
        .verdicts = 1U << VERDICT_FALSE};
    struct incident_cursor cursor = incident_search(sql, &query);
    struct incident incident;
    for (int i = 0; i < MAX_INCIDENTS && incident_next(&cursor, &incident); i++) {
        struct box place;
        if (!find_place(sql, &incident, &place, error))
            return false;
        if (box_area(place) == 0 || box_area(place) > LARGEST_AREA)
            continue;
        incident_describe(sql, &incident);
        add_incident(groups, &group_count, &incident, place);
    }
    qsort(groups, group_count, sizeof *groups, compare_sizes);
    for (*count = 0; *count < FFMIN(capacity, group_count); ++*count) {
        if (groups[*count].incident_count < LEAST_INCIDENTS)
            break;
        out[*count] = groups[*count];
        out[*count].place = with_margin(groups[*count].place);
    }
    return true;
}
