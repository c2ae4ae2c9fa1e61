#include "base/clock.h"
#include "daemon/store/history/trail.h"
#include "tests/support/store_rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct point ELBOW[] = {{0, 0}, {0.9f, 0}, {0.9f, 0.9f}};
static const struct point DIAGONAL[] = {{0, 0}, {0.9f, 0.9f}};

static void event_survives_a_restart_whole(void **state)
{
    struct store_rig *rig = *state;
    struct event sent = {.type = EVENT_TAMPER,
                         .rule = "it's",
                         .start_time = RIG_EPOCH + 0.125,
                         .end_time = RIG_EPOCH + 9,
                         .object_count = 2,
                         .objects = {7, UINT32_MAX},
                         .box = {0.1f, 0.2f, 0.3f, 0.4f},
                         .detail = {CROSSING_RIGHT_TO_LEFT, "out", TAMPER_MOVED, {0.5f, -0.25f}}};
    rig_event(rig, sent);
    rig_snapshot(rig, (const uint8_t *)"first", 5);
    rig_snapshot(rig, (const uint8_t *)"better", 6);
    rig_close(rig);
    rig_open(rig);

    struct event read = rig_read(rig, 1);
    assert_string_equal(read.camera, "gate");
    assert_string_equal(read.rule, sent.rule);
    assert_int_equal(read.type, sent.type);
    assert_true(read.start_time == sent.start_time && read.end_time == sent.end_time);
    assert_true(!read.open && read.has_snapshot && !read.has_clip);
    assert_int_equal(read.object_count, 2);
    assert_memory_equal(read.objects, sent.objects, sizeof sent.objects);
    assert_memory_equal(&read.box, &sent.box, sizeof sent.box);
    assert_memory_equal(&read.detail, &sent.detail, sizeof sent.detail);

    uint8_t *jpeg;
    size_t size;
    assert_true(rig->history.snapshot(rig->store, 1, &jpeg, &size, NULL));
    assert_int_equal(size, 6);
    assert_memory_equal(jpeg, "better", 6);
    free(jpeg);
    struct error error;
    assert_false(rig->history.event(rig->store, 2, &read, &error));
    assert_int_equal(error.kind, ERROR_NOT_FOUND);
}

static void *take_snapshot(void *state)
{
    struct store_rig *rig = state;
    rig_pause();
    rig_snapshot(rig, (const uint8_t *)"late", 4);
    return NULL;
}

static void snapshot_of_a_new_event_is_waited_for(void **state)
{
    struct store_rig *rig = *state;
    uint8_t *jpeg = NULL;
    size_t size;
    /* A loaded machine may miss the wait; without it, no attempt would succeed. */
    for (int id = 1; id <= 20 && !jpeg; id++) {
        rig_start(rig, (struct event){.end_time = clock_wall_s()});
        rig_flush(rig);
        pthread_t camera;
        assert_int_equal(pthread_create(&camera, NULL, take_snapshot, rig), 0);
        rig->history.snapshot(rig->store, id, &jpeg, &size, NULL);
        pthread_join(camera, NULL);
    }
    assert_non_null(jpeg);
    free(jpeg);
}

static void log_has_each_start_and_end_once(void **state)
{
    struct store_rig *rig = *state;
    struct event event = {.start_time = RIG_EPOCH, .end_time = RIG_EPOCH};
    uint64_t outer = rig_start(rig, event);
    rig_event(rig, event);
    rig_change(rig, EVENT_UPDATED, outer, event);
    rig_change(rig, EVENT_ENDED, outer, event);
    rig_flush(rig);

    struct log_entry entries[8];
    int count;
    assert_true(rig->history.read_log(rig->store, 0, 0, entries, 8, &count, NULL));
    assert_int_equal(count, 4);
    for (int i = 0; i < count; i++) {
        assert_int_equal(entries[i].sequence, i + 1);
        assert_int_equal(entries[i].event.id, i == 0 || i == 3 ? 1 : 2);
        assert_int_equal(entries[i].ended, i >= 2);
        assert_int_equal(entries[i].event.open, i < 2);
    }
    assert_true(rig->history.read_log(rig->store, 4, 0.01, entries, 8, &count, NULL));
    assert_int_equal(count, 0);
    rig_start(rig, event);
    assert_true(rig->history.read_log(rig->store, 4, 60, entries, 8, &count, NULL));
    assert_int_equal(count, 1);
    assert_int_equal(rig->history.log_end(rig->store), 5);
}

static bool matches(const struct event *event, const struct event_query *query)
{
    return camera_set_has(query->cameras, event->camera) &&
           (!query->rule || strcmp(query->rule, event->rule) == 0) &&
           (!query->types || query->types >> event->type & 1) &&
           (event->open || event->end_time >= query->since) && event->start_time <= query->until &&
           event->id > query->after_id && (!query->before_id || event->id < query->before_id);
}

static struct event_query random_query(uint64_t *seed, int event_count)
{
    static char names[][NAME_SIZE] = {"dock", "gate", "yard"};
    static const struct camera_set sets[] = {{0, names}, {1, names + 2}, {2, names}, {3, names}};
    uint32_t use = random_next(seed);
    double since = RIG_EPOCH + random_between(seed, -4000, 90000);
    return (struct event_query){
        .cameras = use & 1 ? &sets[use >> 9 & 3] : NULL,
        .rule = use & 2 ? "door" : NULL,
        .types = use & 4 ? 1U << random_next(seed) % 8 | (use >> 8 & 1) << EVENT_LINE : 0,
        .since = use & 8 ? since : -INFINITY,
        .until = use & 16 ? since + random_between(seed, 0, 9000) : INFINITY,
        .after_id = use & 32 ? random_next(seed) % event_count : 0,
        .before_id = use & 64 ? random_next(seed) % event_count : 0,
        .oldest_first = use & 128,
        .limit = 1 + (int)(random_next(seed) % 40)};
}

/* The times are in no order, as after many steps of the clock. */
static void filters_agree_with_a_plain_scan(void **state)
{
    enum {
        COUNT = 300
    };
    struct store_rig *rig = *state;
    static struct event events[COUNT];
    struct open_events *cameras[2] = {rig->camera};
    snprintf(rig->camera_settings.name, NAME_SIZE, "yard");
    cameras[1] = open_events_create(rig->store, &rig->camera_settings, NULL);
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        struct event *event = &events[i];
        uint32_t use = random_next(&seed);
        *event = (struct event){.id = i + 1, .type = use % 8, .open = i % 97 == 96};
        event->start_time = RIG_EPOCH + i * 280 + random_between(&seed, -9000, 9000);
        event->end_time = event->start_time + random_between(&seed, 0, i % 20 ? 60 : 20000);
        snprintf(event->rule, NAME_SIZE, "%s", use & 8 ? "door" : "");
        snprintf(event->camera, NAME_SIZE, "%s", use & 16 ? "yard" : "gate");
        struct event_change changes[] = {{EVENT_STARTED, i, false, *event, 0},
                                         {EVENT_ENDED, i, false, *event, 0}};
        open_events_update(cameras[use >> 4 & 1], NULL, changes, event->open ? 1 : 2);
    }
    rig_flush(rig);

    for (int round = 0; round < 1500; round++) {
        struct event_query query = random_query(&seed, COUNT);
        char expected[1024] = "";
        for (int i = 0, found = 0; i < COUNT && found < query.limit; i++) {
            const struct event *event = &events[query.oldest_first ? i : COUNT - 1 - i];
            if (matches(event, &query))
                sprintf(strchr(expected, 0), "%s%d", found++ ? " " : "", (int)event->id);
        }
        assert_string_equal(rig_ids(rig, query), expected);
    }
    open_events_destroy(cameras[1]);
}

static const char *ids_in_region(struct store_rig *rig, struct box region)
{
    struct event_query query = rig_any_event();
    query.has_region = true;
    query.region = region;
    return rig_ids(rig, query);
}

static void region_finds_only_where_objects_passed(void **state)
{
    struct store_rig *rig = *state;
    rig_walk(rig, RIG_EPOCH, ELBOW, 3);
    rig_walk(rig, RIG_EPOCH + 4, DIAGONAL, 2);
    rig_event(rig, (struct event){.type = EVENT_OBJECT_LEFT, .box = {0.1f, 0.8f, 0.05f, 0.05f}});
    rig_event(rig, (struct event){.type = EVENT_OFFLINE});
    rig_flush(rig);

    assert_string_equal(ids_in_region(rig, (struct box){0, 0, 1, 1}), "3 2 1");
    assert_string_equal(ids_in_region(rig, (struct box){0.5f, 0.05f, 0.001f, 0.001f}), "1");
    assert_string_equal(ids_in_region(rig, (struct box){0.5f, 0.5f, 0.001f, 0.001f}), "2");
    assert_string_equal(ids_in_region(rig, (struct box){0.99f, 0.99f, 0.01f, 0.01f}), "2 1");
    assert_string_equal(ids_in_region(rig, (struct box){0.1f, 0.7f, 0.2f, 0.2f}), "3");
    /* A hair beside each route, and inside both events' boxes. */
    assert_string_equal(ids_in_region(rig, (struct box){0.5f, 0.105f, 0.1f, 0.29f}), "");
}

/* Short legs at uneven gaps, out of order, so that events share some trails and not others. */
static void region_agrees_with_a_plain_scan(void **state)
{
    enum {
        COUNT = 120
    };
    struct store_rig *rig = *state;
    struct box legs[COUNT][2];
    uint64_t seed = 3;
    double time = RIG_EPOCH;
    for (int i = 0; i < COUNT; i++) {
        struct point route[2];
        for (int end = 0; end < 2; end++) {
            route[end].x = random_between(&seed, 0, 0.9);
            route[end].y = end ? route[0].y : random_between(&seed, 0, 0.9);
            legs[i][end] = (struct box){route[end].x, route[end].y, 0.1f, 0.1f};
        }
        time += random_between(&seed, 6, 50);
        rig_walk(rig, i % 10 ? time : time - 1000.0 * i, route, 2);
    }
    rig_flush(rig);

    for (int round = 0; round < 200; round++) {
        struct event_query query = rig_any_event();
        query.has_region = true;
        query.region = (struct box){random_between(&seed, 0, 0.98), random_between(&seed, 0, 0.98),
                                    0.02f, 0.02f};
        query.oldest_first = round % 2;
        char expected[1024] = "";
        for (int i = 0, found = 0; i < COUNT && found < query.limit; i++) {
            int index = query.oldest_first ? i : COUNT - 1 - i;
            if (trail_first_touch(legs[index][0], legs[index][1], query.region) >= 0)
                sprintf(strchr(expected, 0), "%s%d", found++ ? " " : "", index + 1);
        }
        assert_string_equal(rig_ids(rig, query), expected);
    }
}

static void sweep_agrees_with_small_steps(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++) {
        struct box boxes[3];
        for (int i = 0; i < 3; i++)
            boxes[i] = (struct box){random_between(&seed, 0, 0.8), random_between(&seed, 0, 0.8),
                                    random_between(&seed, 0, 0.2), random_between(&seed, 0, 0.2)};
        struct box a = boxes[0], b = boxes[1], region = boxes[2];
        struct box wider = {region.x - 0.005f, region.y - 0.005f, region.width + 0.01f,
                            region.height + 0.01f};
        bool touched = false, came_near = false;
        for (int step = 0; step <= 200; step++) {
            float t = (float)step / 200;
            struct box now = {a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t,
                              a.width + (b.width - a.width) * t,
                              a.height + (b.height - a.height) * t};
            touched |= box_overlap(now, region) > 0;
            came_near |= box_overlap(now, wider) > 0;
        }
        assert_in_range(trail_first_touch(a, b, region) >= 0, touched, came_near);
        assert_true(!touched || trail_cells(box_union(a, b)) & trail_cells(region));
    }
}

static void path_follows_the_object(void **state)
{
    struct store_rig *rig = *state;
    rig_walk(rig, RIG_EPOCH, ELBOW, 3);
    rig_flush(rig);
    struct object_path *paths;
    int count;
    assert_true(rig->history.paths(rig->store, 1, &paths, &count, NULL));
    assert_int_equal(count, 1);
    assert_int_equal(paths->length, 21);
    assert_true(point_distance(box_foot(paths->samples[0].box), (struct point){0.05f, 0.1f}) <
                1e-4);
    assert_true(point_distance(box_foot(paths->samples[10].box), (struct point){0.95f, 0.1f}) <
                1e-4);
    assert_true(point_distance(box_foot(paths->samples[20].box), (struct point){0.95f, 1}) < 1e-4);
    assert_float_equal((paths->samples[10].time - RIG_EPOCH), 2, 0.002);
    object_paths_free(paths, count);
}

static float heat_at(struct store_rig *rig, double since_s, double until_s, float x, float y)
{
    struct heat_grid grid;
    assert_true(rig->history.heat(rig->store, "gate", RIG_EPOCH + since_s, RIG_EPOCH + until_s,
                                  &grid, NULL));
    float heat = grid.cells[(int)(y * grid.height) * grid.width + (int)(x * grid.width)];
    free(grid.cells);
    return heat;
}

static void heat_is_seconds_in_any_period(void **state)
{
    struct store_rig *rig = *state;
    const struct point standing[] = {{0.4f, 0.4f}, {0.4f, 0.4f}};
    /* Two busy hours, which get summed, around a quiet one. */
    for (int i = 0; i < 3 * 90; i++) {
        if (i / 90 != 1 || i % 9 == 0)
            rig_walk(rig, RIG_EPOCH + 40 * i + 10, standing, 2);
    }
    rig_flush(rig);
    assert_eventually(rig_sql("SELECT count(heat) FROM hours") == 2);
    assert_float_equal(heat_at(rig, 0, 10800, 0.45f, 0.45f), 2 * 190, 0.1);
    assert_float_equal(heat_at(rig, -99, 20000, 0.45f, 0.45f), 2 * 190, 0.1);
    assert_float_equal(heat_at(rig, 1800, 10800, 0.45f, 0.45f), 2 * 145, 0.1);
    assert_float_equal(heat_at(rig, 0, 7600, 0.45f, 0.45f), 2 * 110, 0.1);
    assert_float_equal(heat_at(rig, 45, 55, 0.45f, 0.45f), 2, 0.01);
    assert_true(heat_at(rig, 0, 10800, 0.55f, 0.45f) == 0);

    /* A clock that stepped back adds to an hour that was summed already. */
    rig_walk(rig, RIG_EPOCH + 30, standing, 2);
    rig_flush(rig);
    assert_float_equal(heat_at(rig, 0, 3600, 0.45f, 0.45f), 2 * 91, 0.1);
}

static void heat_of_a_quick_object_is_even(void **state)
{
    struct store_rig *rig = *state;
    struct tracked_object car = {.id = 1, .box = {0, 0.4f, 0.05f, 0.1f}};
    for (int frame = 0; frame < 6; frame++) {
        car.box.x = 0.19f * (float)frame;
        struct tracks tracks = {
            .time = RIG_EPOCH + frame * 0.2, .object_count = 1, .objects = &car};
        open_events_update(rig->camera, &tracks, NULL, 0);
    }
    rig_close(rig);
    rig_open(rig);
    /* It touches a cell while it goes its own width and the cell's, at 0.95 a second. */
    for (int x = 10; x < 90; x++)
        assert_float_equal(heat_at(rig, 0, 9, (float)x / 100, 0.45f), 0.069, 0.015);
}

static void print_series(void *text, const struct count_series *series)
{
    sprintf(strchr(text, 0), "%s/%d=%u %u %u, ", series->rule, series->direction, series->counts[0],
            series->counts[1], series->counts[2]);
}

static void counts_go_by_rule_direction_and_bucket(void **state)
{
    struct store_rig *rig = *state;
    const double starts[] = {-0.001, 0, 59.999, 60, 119, 150};
    for (int i = 0; i < 6; i++) {
        double time = RIG_EPOCH + starts[i];
        struct event event = {.start_time = time, .end_time = time + 500};
        rig_event(rig, event);
        snprintf(event.rule, NAME_SIZE, "yard");
        rig_event(rig, event);
        event.type = EVENT_LOITER;
        rig_event(rig, event);
        event = (struct event){
            .type = EVENT_LINE, .rule = "door", .start_time = time, .end_time = time};
        event.detail.direction = i == 4 ? CROSSING_RIGHT_TO_LEFT : CROSSING_LEFT_TO_RIGHT;
        rig_event(rig, event);
    }
    rig_flush(rig);
    struct count_query query = {
        .events.types = 1U << EVENT_MOTION | 1U << EVENT_LINE,
        .bucket_count = 3,
        .edges = (double[]){RIG_EPOCH, RIG_EPOCH + 60, RIG_EPOCH + 120, RIG_EPOCH + 150}};
    char text[256] = "";
    assert_true(rig->history.counts(rig->store, &query, print_series, text, NULL));
    assert_string_equal(text, "/0=2 2 0, door/1=2 1 0, door/2=0 1 0, yard/0=2 2 0, ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(event_survives_a_restart_whole),
        STORE_TEST(snapshot_of_a_new_event_is_waited_for),
        STORE_TEST(log_has_each_start_and_end_once),
        STORE_TEST(filters_agree_with_a_plain_scan),
        STORE_TEST(region_finds_only_where_objects_passed),
        STORE_TEST(region_agrees_with_a_plain_scan),
        cmocka_unit_test(sweep_agrees_with_small_steps),
        STORE_TEST(path_follows_the_object),
        STORE_TEST(heat_is_seconds_in_any_period),
        STORE_TEST(heat_of_a_quick_object_is_even),
        STORE_TEST(counts_go_by_rule_direction_and_bucket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
