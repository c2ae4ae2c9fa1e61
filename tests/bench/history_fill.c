/* Fills a storage folder for history.py, through the same calls as the cameras:
 *
 *     bench_history_fill FOLDER EVENTS CAMERAS END_TIME DAYS
 *
 * The events are spread over the DAYS before END_TIME. Each walk makes three: motion in the
 * picture, motion in a zone, and a line crossing. cam0 has ten times the walks of any other. */
#include "base/clock.h"
#include "daemon/camera/open_events.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES_PER_WALK = 30,
    EVENTS_PER_WALK = 3,
    BUSY_SHARE = 10,
    WALKS_PER_FLUSH = 1000,
};

static const double FRAME_S = 0.2;

/* Straight across, below the top fifth of the picture. */
static void walk(struct open_events *camera, uint32_t number, double time, uint64_t *seed)
{
    bool rightwards = random_next(seed) & 1;
    float first_y = random_between(seed, 0.2, 0.8), last_y = random_between(seed, 0.2, 0.8);
    struct tracked_object object = {.id = number};
    struct tracks tracks = {.object_count = 1, .objects = &object};
    const struct event events[EVENTS_PER_WALK] = {
        {.type = EVENT_MOTION},
        {.type = EVENT_MOTION, .rule = "door"},
        {.type = EVENT_LINE,
         .rule = "middle",
         .detail.direction = rightwards ? CROSSING_RIGHT_TO_LEFT : CROSSING_LEFT_TO_RIGHT}};
    const int first_frames[] = {0, 10, 15}, last_frames[] = {FRAMES_PER_WALK - 1, 20, 16};
    for (int frame = 0; frame < FRAMES_PER_WALK; frame++) {
        float share = (float)frame / FRAMES_PER_WALK;
        object.box = (struct box){0.95f * (rightwards ? share : 1 - share),
                                  first_y + share * (last_y - first_y), 0.05f, 0.2f};
        tracks.time = time + frame * FRAME_S;
        struct event_change changes[EVENTS_PER_WALK];
        int count = 0;
        for (int i = 0; i < EVENTS_PER_WALK; i++) {
            if (frame != first_frames[i] && frame != last_frames[i])
                continue;
            struct event_change *change = &changes[count++];
            *change =
                (struct event_change){frame == first_frames[i] ? EVENT_STARTED : EVENT_ENDED,
                                      (uint64_t)number * EVENTS_PER_WALK + i, false, events[i], 0};
            change->event.start_time = time + first_frames[i] * FRAME_S;
            change->event.end_time = tracks.time;
            change->event.objects[change->event.object_count++] = number;
            change->event.box = object.box;
        }
        open_events_update(camera, &tracks, changes, count);
    }
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    long walks = (strtol(argv[2], NULL, 10) + EVENTS_PER_WALK - 1) / EVENTS_PER_WALK;
    int camera_count = (int)strtol(argv[3], NULL, 10);
    double period_s = strtod(argv[5], NULL) * 86400;
    double start_time = strtod(argv[4], NULL) - period_s;
    struct storage_settings storage = {.keep_s = period_s, .max_size_bytes = INT64_MAX / 4};
    snprintf(storage.directory, sizeof storage.directory, "%s", argv[1]);
    struct error error;
    struct store *store = store_open(&storage, &error);
    if (!store) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    static struct camera_settings settings;
    static struct open_events *cameras[CONFIG_MAX_CAMERAS];
    assert_in_range(camera_count, 1, CONFIG_MAX_CAMERAS);
    for (int i = 0; i < camera_count; i++) {
        snprintf(settings.name, sizeof settings.name, "cam%d", i);
        assert_non_null(cameras[i] = open_events_create(store, &settings, NULL));
    }
    uint64_t seed = 1;
    for (long i = 1; i <= walks; i++) {
        int index = (int)(random_next(&seed) % (camera_count + BUSY_SHARE - 1));
        walk(cameras[index < camera_count ? index : 0], (uint32_t)i,
             start_time + period_s * (double)(i - 1) / (double)walks, &seed);
        if (i % WALKS_PER_FLUSH == 0 || i == walks)
            assert_true(store_flush(store, clock_monotonic_s() + 600));
    }
    for (int i = 0; i < camera_count; i++)
        open_events_destroy(cameras[i]);
    store_close(store);
    return 0;
}
