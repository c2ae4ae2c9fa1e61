/* Incidents, and what people do with them. Video is left to clips.c. */
#include "base/clock.h"
#include "daemon/store/state.h"
#include "tests/support/store_rig.h"

#include <libavutil/avstring.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct point ACROSS[] = {{0, 0.4f}, {0.9f, 0.4f}};
static const struct point IN_THE_TREE[] = {{0.7f, 0.1f}, {0.75f, 0.12f}};

static struct event event_at(double start_s, double end_s, enum event_type type)
{
    return (struct event){
        .type = type, .start_time = RIG_EPOCH + start_s, .end_time = RIG_EPOCH + end_s};
}

static struct incident_query any_incident(void)
{
    return (struct incident_query){.events = rig_any_event()};
}

/* As text, each with its number of events: "4:1 1:3". */
static const char *found(struct store_rig *rig, struct incident_query query)
{
    static char text[1024];
    static struct incident incidents[50];
    int count = 0;
    rig_flush(rig);
    assert_true(rig->history.list_incidents(rig->store, &query, incidents, &count, NULL));
    text[0] = '\0';
    for (int i = 0; i < count; i++)
        av_strlcatf(text, sizeof text, "%s%d:%d", i ? " " : "", (int)incidents[i].id,
                    incidents[i].event_count);
    return text;
}

static struct incident read_incident(struct store_rig *rig, int64_t id)
{
    struct incident incident = {0};
    rig_flush(rig);
    assert_true(rig->history.incident(rig->store, id, &incident, NULL));
    return incident;
}

static void mark(struct store_rig *rig, int64_t id, int64_t revision, enum verdict verdict)
{
    struct incident_change change = {.sets_verdict = true, .verdict = verdict};
    assert_true(rig->history.change_incidents(rig->store, &change,
                                              &(struct incident_version){id, revision}, 1, NULL));
}

static bool set_lock(struct store_rig *rig, int64_t id, bool locked, struct error *error)
{
    struct incident_change change = {.sets_lock = true, .locked = locked};
    rig_flush(rig);
    return rig->history.change_incidents(rig->store, &change, &(struct incident_version){id, 1}, 1,
                                         error);
}

static void events_that_nearly_touch_are_one_incident(void **state)
{
    struct store_rig *rig = *state;
    rig_event(rig, event_at(0, 20, EVENT_MOTION));
    rig_event(rig, event_at(5, 5, EVENT_LINE));
    rig_event(rig, event_at(29, 30, EVENT_MOTION));
    rig_event(rig, event_at(41, 42, EVENT_MOTION));
    rig_event(rig, event_at(43, 50, EVENT_OFFLINE));
    rig_event(rig, event_at(51, 52, EVENT_MOTION));
    rig_event(rig, event_at(-3600, -3599, EVENT_MOTION)); /* the clock was set back */
    assert_string_equal(found(rig, any_incident()), "7:1 6:1 5:1 4:1 1:3");
    struct incident first = read_incident(rig, 1);
    assert_true(first.start_time == RIG_EPOCH && first.end_time == RIG_EPOCH + 30 && !first.open);
    assert_int_equal(first.moment_event, 2);
    assert_int_equal(rig_read(rig, 3).incident, 1);

    struct incident_query query = any_incident();
    query.events.types = 1 << EVENT_LINE;
    assert_string_equal(found(rig, query), "1:3");
    query = any_incident();
    query.events.before_id = 6;
    query.events.limit = 2;
    assert_string_equal(found(rig, query), "5:1 4:1");
}

static void a_scene_that_is_always_busy_has_an_incident_every_five_minutes(void **state)
{
    struct store_rig *rig = *state;
    /* The second reaches from one hour into the next. */
    for (int i = 0; i < 100; i++)
        rig_event(rig, event_at(3100 + 10 * i, 3109 + 10 * i, EVENT_MOTION));
    assert_string_equal(found(rig, any_incident()), "91:10 61:30 31:30 1:30");
    struct incident_query query = any_incident();
    query.events.since = RIG_EPOCH + 3650;
    query.events.until = RIG_EPOCH + 3750;
    assert_string_equal(found(rig, query), "61:30 31:30");

    mark(rig, 61, INT64_MAX, VERDICT_REAL);
    static struct summary summary = {.bucket_count = 4};
    assert_true(rig->history.summarize_incidents(rig->store, &query, &summary, NULL));
    assert_true(summary.total == 2 && summary.cameras.count == 1);
    assert_true(summary.counts[VERDICT_NONE][0] == 1 && summary.counts[VERDICT_REAL][2] == 1);
    free(summary.cameras.names);
}

static void assert_unreviewed_again(struct store_rig *rig)
{
    struct incident incident = read_incident(rig, 1);
    assert_true(incident.verdict == VERDICT_NONE && incident.earlier_verdict == VERDICT_FALSE);
    struct incident_query query = {rig_any_event(), .verdicts = 1 << VERDICT_NONE};
    assert_int_equal(found(rig, query)[0], '1');
    mark(rig, 1, incident.revision, VERDICT_FALSE);
    assert_string_equal(found(rig, query), "");
}

static void save_progress(struct store_rig *rig, uint64_t key, struct event event)
{
    rig_change(rig, EVENT_UPDATED, key, event);
    open_events_update(rig->camera, &(struct tracks){.time = event.end_time}, NULL, 0);
}

static void a_verdict_never_hides_new_activity(void **state)
{
    struct store_rig *rig = *state;
    struct event event = event_at(0, 1, EVENT_MOTION);
    event.objects[event.object_count++] = 1;
    uint64_t key = rig_start(rig, event);
    int64_t first_revision = read_incident(rig, 1).revision;
    mark(rig, 1, first_revision, VERDICT_FALSE);
    event.end_time += 5;
    save_progress(rig, key, event);
    assert_int_equal(read_incident(rig, 1).verdict, VERDICT_FALSE);

    event.end_time += 5;
    event.objects[event.object_count++] = 2;
    save_progress(rig, key, event);
    assert_unreviewed_again(rig);
    event.classes = 1 << CLASS_PERSON;
    save_progress(rig, key, event);
    assert_unreviewed_again(rig);
    event.end_time += 31;
    save_progress(rig, key, event);
    assert_unreviewed_again(rig);
    rig_event(rig, event_at(80, 80, EVENT_LINE));
    assert_unreviewed_again(rig);
    /* From a reviewer who saw only its beginning. */
    mark(rig, 1, first_revision, VERDICT_FALSE);
    assert_unreviewed_again(rig);

    assert_true(read_incident(rig, 1).open);
    rig_change(rig, EVENT_ENDED, key, event);
    struct incident ended = read_incident(rig, 1);
    assert_true(!ended.open && ended.verdict == VERDICT_FALSE);
}

static void a_region_says_who_touched_it_and_when(void **state)
{
    struct store_rig *rig = *state;
    rig_walk(rig, RIG_EPOCH, IN_THE_TREE, 2);
    rig_walk(rig, RIG_EPOCH + 3, ACROSS, 2);
    struct incident_query query = any_incident();
    query.events.has_region = true;
    query.events.region = (struct box){0.55f, 0.45f, 0.1f, 0.1f};
    rig_flush(rig);
    struct incident incident;
    struct event event;
    int count = 0;
    query.events.limit = 1;
    assert_true(rig->history.list_incidents(rig->store, &query, &incident, &count, NULL) && count);
    assert_true(rig->history.list_events(rig->store, &query.events, &event, &count, NULL) && count);
    assert_true(incident.id == 1 && incident.moment_event == 2 && incident.moment.object == 2);
    assert_float_equal((incident.moment.time - RIG_EPOCH), 4, 0.01);
    assert_true(event_moment(&event).time == incident.moment.time);
}

static void a_path_takes_nothing_from_an_earlier_run_of_its_camera(void **state)
{
    struct store_rig *rig = *state;
    /* Ahead of the clock, as after a relay's first burst. */
    double now = clock_wall_s();
    rig_walk(rig, now + 3, IN_THE_TREE, 2);
    rig_close(rig);
    rig_open(rig);
    rig->last_key = 0; /* which numbers the object */
    rig_walk(rig, now + 5.5, ACROSS, 2);
    assert_string_equal(found(rig, any_incident()), "2:1 1:1");
    assert_int_equal(rig_sql("SELECT count(DISTINCT object) FROM trails"), 1);

    struct object_path *paths;
    int count;
    assert_true(rig->history.paths(rig->store, 2, &paths, &count, NULL));
    assert_true(count == 1 && paths->samples[0].box.y > 0.3f);
    object_paths_free(paths, count);
    struct event_query query = rig_any_event();
    query.has_region = true;
    query.region = (struct box){0.7f, 0.1f, 0.1f, 0.1f};
    assert_string_equal(rig_ids(rig, query), "1");
}

static void locks_keep_paths_until_they_are_lifted(void **state)
{
    struct store_rig *rig = *state;
    rig_walk(rig, RIG_EPOCH + 100, ACROSS, 2);
    rig_walk(rig, RIG_EPOCH + 200, ACROSS, 2);
    assert_true(set_lock(rig, 2, true, NULL));
    assert_false(rig->history.delete_incident(rig->store, 2, NULL));
    rig->settings.keep_s = 0.01;
    rig_configure(rig);
    assert_eventually(!rig_sql("SELECT count(*) FROM hours"));
    assert_string_equal(found(rig, any_incident()), "2:1");
    assert_int_equal(rig_sql("SELECT min(object) FROM trails"), 2);
    assert_true(set_lock(rig, 2, false, NULL));
    assert_eventually(!rig_sql("SELECT count(*) FROM trails"));
    assert_string_equal(found(rig, any_incident()), "");
}

static void locks_may_hold_half_of_the_store(void **state)
{
    struct store_rig *rig = *state;
    static uint8_t jpeg[400000];
    rig->settings.max_size_bytes = 1500000;
    rig_configure(rig);
    for (int i = 0; i < 2; i++) {
        rig_event(rig, event_at(100 * i, 100 * i, EVENT_MOTION));
        rig_snapshot(rig, jpeg, sizeof jpeg);
    }
    struct error error;
    assert_true(set_lock(rig, 1, true, NULL));
    assert_false(set_lock(rig, 2, true, &error));
    assert_int_equal(error.kind, ERROR_CONFLICT);
    assert_mentions(error.message, "would hold 0.8 MB");
    assert_false(read_incident(rig, 2).locked);
}

static void deleting_spares_the_neighbours(void **state)
{
    struct store_rig *rig = *state;
    for (int i = 0; i < 3; i++) {
        rig_walk(rig, RIG_EPOCH + 12.1 * i, ACROSS, 2);
        rig_snapshot(rig, (const uint8_t *)"jpeg", 4);
    }
    assert_string_equal(found(rig, any_incident()), "3:1 2:1 1:1");
    int64_t others = rig_sql("SELECT count(*) FROM trails WHERE object != 2");
    assert_true(rig->history.delete_incident(rig->store, 2, NULL));
    assert_string_equal(found(rig, any_incident()), "3:1 1:1");
    assert_int_equal(rig_sql("SELECT count(*) FROM trails"), others);
    assert_int_equal(rig_sql("SELECT count(*) FROM trails WHERE object = 2"), 0);
    assert_int_equal(rig_sql("SELECT sum(event) FROM snapshots"), 1 + 3);
    struct error error;
    assert_false(rig->history.delete_incident(rig->store, 2, &error));
    assert_int_equal(error.kind, ERROR_NOT_FOUND);
    rig_start(rig, event_at(100, 100, EVENT_MOTION));
    rig_flush(rig);
    assert_false(rig->history.delete_incident(rig->store, 4, &error));
    assert_mentions(error.message, "not over");
}

static void history_follows_a_renamed_rule(void **state)
{
    struct store_rig *rig = *state;
    rig_event(rig, (struct event){.rule = "door"});
    rig_event(rig, (struct event){.rule = "lawn"});
    assert_true(rig->history.rename_rule(rig->store, "other", "lawn", "porch", NULL));
    assert_true(rig->history.rename_rule(rig->store, "gate", "door", "porch", NULL));
    struct event_query query = rig_any_event();
    query.rule = "porch";
    assert_string_equal(rig_ids(rig, query), "1");
    assert_string_equal(read_incident(rig, 1).rules[0], "porch");
}

static void false_incidents_in_one_place_suggest_ignoring_it(void **state)
{
    struct store_rig *rig = *state;
    for (int i = 0; i < 6; i++)
        rig_walk(rig, RIG_EPOCH + 100 * i, i % 2 ? ACROSS : IN_THE_TREE, 2);
    struct camera_period period = {"gate", RIG_EPOCH, RIG_EPOCH + 3600};
    struct suggestion suggestions[4];
    int count = 0;
    for (int id = 1; id <= 5; id++) {
        assert_int_equal(count, 0);
        mark(rig, id, INT64_MAX, VERDICT_FALSE);
        assert_true(rig->history.suggestions(rig->store, &period, suggestions, 4, &count, NULL));
    }
    assert_true(count == 1 && suggestions->incident_count == 3 && suggestions->incidents[0] == 5);
    assert_true(box_iou(suggestions->place, (struct box){0.69f, 0.09f, 0.17f, 0.14f}) > 0.99);
}

static void the_largest_rejected_candidates_of_each_minute_are_kept(void **state)
{
    struct store_rig *rig = *state;
    struct rejected_candidate candidates[12] = {{{0.1f, 0.5f, 0.4f, 0.4f}, REJECTED_BRIEF}};
    struct tracked_object object = {.id = 1, .box = candidates[0].box};
    for (int frame = 0; frame < 50; frame++) {
        for (int i = 1; i < 12; i++)
            candidates[i] =
                (struct rejected_candidate){{0.08f * (float)i, 0, 0.05f, 0.02f * (float)i},
                                            frame < 5 ? REJECTED_BRIEF : REJECTED_SWAY};
        /* The first is confirmed, which makes it no rejection. */
        struct tracks tracks = {.time = RIG_EPOCH + frame / 10.0,
                                .rejected = candidates,
                                .rejected_count = frame < 10 ? 12 : 0,
                                .objects = &object,
                                .object_count = frame == 10};
        open_events_update(rig->camera, &tracks, NULL, 0);
    }
    rig_flush(rig);
    struct rejection_record records[12];
    struct camera_period period = {"gate", RIG_EPOCH + 0.5, RIG_EPOCH + 10};
    int count;
    double kept_since;
    assert_true(
        rig->history.rejections(rig->store, &period, records, 12, &count, &kept_since, NULL));
    assert_true(count == 6 && kept_since == RIG_EPOCH);
    for (int i = 0; i < count; i++) {
        assert_float_equal(records[i].box.height, (0.02 * (11 - i)), 1e-4);
        assert_true(records[i].reason == REJECTED_SWAY && records[i].end_time == RIG_EPOCH + 0.9);
    }
    period.since += 1;
    assert_true(
        rig->history.rejections(rig->store, &period, records, 12, &count, &kept_since, NULL));
    assert_int_equal(count, 0);
    rig->settings.keep_s = 0.01;
    rig_configure(rig);
    assert_eventually(!rig_sql("SELECT count(*) FROM rejections"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(events_that_nearly_touch_are_one_incident),
        STORE_TEST(a_scene_that_is_always_busy_has_an_incident_every_five_minutes),
        STORE_TEST(a_verdict_never_hides_new_activity),
        STORE_TEST(a_region_says_who_touched_it_and_when),
        STORE_TEST(a_path_takes_nothing_from_an_earlier_run_of_its_camera),
        STORE_TEST(locks_keep_paths_until_they_are_lifted),
        STORE_TEST(locks_may_hold_half_of_the_store),
        STORE_TEST(deleting_spares_the_neighbours),
        STORE_TEST(history_follows_a_renamed_rule),
        STORE_TEST(false_incidents_in_one_place_suggest_ignoring_it),
        STORE_TEST(the_largest_rejected_candidates_of_each_minute_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
