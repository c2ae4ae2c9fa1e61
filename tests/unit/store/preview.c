/* Objects are played through the live rules and stored. A preview must then find the same events.
 * tests/quality/preview.py does that on real footage. */
#include "daemon/store/preview/preview.h"

#include "config/values/schedule.h"
#include "daemon/scene/scene.h"
#include "tests/support/store_rig.h"

#include <libavutil/avstring.h>

#include <stdlib.h>
#include <time.h>

static const struct polygon UPRIGHT = {2, {{0.5f, 1}, {0.5f, 0}}};
static const struct polygon MIDDLE = {4, {{0.4f, 0}, {0.6f, 0}, {0.6f, 1}, {0.4f, 1}}};

/* It crosses the picture in 4 s, and may stand in the middle for a while. */
struct walker {
    double start_s, stay_s;
    float foot_y;
    enum object_class class;
    double named_s; /* after its start */
};

static const struct walker WALKERS[] = {
    {10, 0, 0.9f, CLASS_PERSON, 0},
    {11, 0, 0.4f, CLASS_VEHICLE, 0},
    {100, 12, 0.9f, CLASS_PERSON, 2.5},
    {3700, 0, 0.4f, CLASS_ANIMAL, 2.5},
};

static bool place(const struct walker *walker, double time_s, struct scene_object *out)
{
    double age_s = time_s - walker->start_s;
    double stayed_s = av_clipd(age_s - 2.2, 0, walker->stay_s), share = (age_s - stayed_s) / 4;
    bool named = age_s >= walker->named_s;
    *out = (struct scene_object){
        .record = {.id = (uint32_t)(walker - WALKERS) + 1,
                   .box = {0.9f * (float)share, walker->foot_y - 0.3f, 0.1f, 0.3f},
                   .class = named ? walker->class : CLASS_UNKNOWN},
        .travelled = true,
        .visible = true,
        .moving = stayed_s < 3 || stayed_s == walker->stay_s,
        .class_pending = !named};
    out->record.state = object_state(out);
    return share >= 0 && share <= 1;
}

/* Up to `end_s`, with every walker `lift` higher in the picture and `delay_s` later. */
static void play_part(struct store_rig *rig, double end_s, float lift, double delay_s)
{
    struct rules *rules = rules_create();
    struct event_book *book = event_book_create();
    assert_true(rules_configure(rules, &rig->camera_settings, NULL));
    for (int frame = 0; frame < end_s * 10; frame = frame == 1300 ? 36900 : frame + 1) {
        struct scene_object objects[4];
        struct tracked_object records[4];
        double time = RIG_EPOCH + delay_s + frame / 10.0;
        struct rules_input input = {.time = {time, time}, .aspect = 1, .objects = objects};
        for (int i = 0; i < 4; i++)
            if (place(&WALKERS[i], frame / 10.0, &objects[input.object_count])) {
                objects[input.object_count].record.box.y -= lift;
                records[input.object_count] = objects[input.object_count].record;
                input.object_count++;
            }
        const struct event_change *changes;
        event_book_begin_frame(book, input.time, time);
        scene_apply_findings(rules_update(rules, &input), objects, input.object_count, book);
        int count = event_book_end_frame(book, &changes);
        struct tracks tracks = {
            .time = time, .objects = records, .object_count = input.object_count};
        open_events_update(rig->camera, &tracks, changes, count);
    }
    event_book_destroy(book);
    rules_destroy(rules);
    rig_flush(rig);
}

static void play(struct store_rig *rig)
{
    play_part(rig, 3720, 0, 0);
}

static struct rule *add_rule(struct store_rig *rig, enum rule_kind kind, const char *name)
{
    struct rule *rule = &rig->camera_settings.rules[rig->camera_settings.rule_count++];
    rule_init(rule, kind, name);
    rule->shape = kind == RULE_LINE ? UPRIGHT : MIDDLE;
    return rule;
}

static struct preview try_rule(struct store_rig *rig, const struct rule *rule, double since_s)
{
    static struct preview_event events[50];
    static struct camera_settings settings;
    memset(events, 0, sizeof events);
    settings = rig->camera_settings;
    struct preview preview = {.period = {"gate", RIG_EPOCH + since_s, RIG_EPOCH + 7200},
                              .capacity = 50,
                              .events = events};
    assert_true(preview_run(rig->store, &settings, 1, rule, &preview, NULL));
    return preview;
}

/* Each event's type and first object, oldest first. */
static const char *describe(struct preview preview)
{
    static char text[512];
    text[0] = '\0';
    while (preview.count--) {
        const struct event *event = &preview.events[preview.count].event;
        av_strlcatf(text, sizeof text, "%s%s%u", text[0] ? " " : "", event_type_names[event->type],
                    event->objects[0]);
    }
    return text;
}

static void assert_finds_the_real_events(struct store_rig *rig, const struct rule *rule,
                                         int expected)
{
    static struct event real[50];
    struct event_query query = rig_any_event();
    query.rule = rule->name;
    int count = 0;
    assert_true(rig->history.list_events(rig->store, &query, real, &count, NULL));
    struct preview preview = try_rule(rig, rule, 0);
    assert_int_equal(count, expected);
    assert_int_equal(preview.total, expected);
    for (int i = 0; i < count; i++) {
        int matches = 0;
        for (int j = 0; j < count; j++) {
            const struct event *event = &preview.events[j].event;
            matches += event->type == real[i].type && event->objects[0] == real[i].objects[0] &&
                       event->classes == real[i].classes && event->incident == real[i].incident &&
                       fabs(event->start_time - real[i].start_time) < 0.25 &&
                       fabs(event->end_time - real[i].end_time) < 0.25;
        }
        assert_int_equal(matches, 1);
    }
}

static void a_rule_in_force_finds_its_own_events(void **state)
{
    struct store_rig *rig = *state;
    struct rule *line = add_rule(rig, RULE_LINE, "line"), *zone = add_rule(rig, RULE_ZONE, "zone");
    struct rule *people = add_rule(rig, RULE_LINE, "people");
    zone->enter = true;
    zone->loiter_s = 8;
    people->classes = 1 << CLASS_PERSON;
    play(rig);
    assert_finds_the_real_events(rig, line, 4);
    /* The one who stands raises motion twice, and loiters. */
    assert_finds_the_real_events(rig, zone, 4 + 4 + 1);
    /* The animal is named too late to be left out. */
    assert_finds_the_real_events(rig, people, 3);
}

static void a_new_rule_is_held_to_its_filters_and_the_period(void **state)
{
    struct store_rig *rig = *state;
    play(rig);
    struct rule *line = add_rule(rig, RULE_LINE, "line");
    assert_string_equal(describe(try_rule(rig, line, 50)), "line3 line4");
    line->classes = 1 << CLASS_VEHICLE | 1 << CLASS_ANIMAL;
    assert_string_equal(describe(try_rule(rig, line, 0)), "line2 line4");
    setenv("TZ", "UTC", 1);
    tzset();
    assert_true(schedule_parse("22:00-24:00", &line->schedule, NULL));
    assert_string_equal(describe(try_rule(rig, line, 0)), "line2");
    line->crossing = LINE_RIGHT_TO_LEFT;
    assert_string_equal(describe(try_rule(rig, line, 0)), "");
}

static void an_ignored_area_lists_the_events_that_would_have_gone(void **state)
{
    struct store_rig *rig = *state;
    add_rule(rig, RULE_LINE, "line");
    add_rule(rig, RULE_ZONE, "zone");
    play(rig);
    struct incident_change real = {.sets_verdict = true, .verdict = VERDICT_REAL};
    assert_true(rig->history.change_incidents(rig->store, &real,
                                              &(struct incident_version){1, INT64_MAX}, 1, NULL));
    struct rule area;
    rule_init(&area, RULE_IGNORE, "road");
    area.shape = (struct polygon){4, {{0, 0}, {1, 0}, {1, 0.5f}, {0, 0.5f}}};
    /* The first motion event stays, as somebody outside the area was part of it. */
    struct preview preview = try_rule(rig, &area, 0);
    assert_string_equal(describe(preview), "line2 motion4 line4");
    assert_true(preview.real_incidents == 1 && preview.events->event.id);

    /* What counts is where somebody stands, not where the head is. */
    area.shape.points[0].y = area.shape.points[1].y = 0.3f;
    assert_string_equal(describe(try_rule(rig, &area, 0)), "line2 motion4 line4");
    area.shape = (struct polygon){4, {{0, 0}, {1, 0}, {1, 0.3f}, {0, 0.3f}}};
    assert_string_equal(describe(try_rule(rig, &area, 0)), "");
}

static void a_real_incident_counts_once_when_its_events_outlast_the_next(void **state)
{
    struct store_rig *rig = *state;
    add_rule(rig, RULE_LINE, "line");
    add_rule(rig, RULE_ZONE, "zone");
    play(rig);
    /* Its motion ends after the second crossing, which becomes an incident of its own. */
    rig_sql("UPDATE incidents SET last_event = 2, verdict = 'real' WHERE id = 1;"
            "INSERT INTO incidents(id, camera, last_event, verdict) VALUES(3, 'gate', 3, 'real')");
    struct rule area;
    rule_init(&area, RULE_IGNORE, "all");
    area.shape = (struct polygon){4, {{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
    assert_int_equal(try_rule(rig, &area, 0).real_incidents, 2);
}

/* A stream's time may be ahead of the clock, so a camera's next run may begin before it ends. */
static void objects_of_two_runs_stay_apart_though_they_share_ids_and_times(void **state)
{
    struct store_rig *rig = *state;
    struct rule *line = add_rule(rig, RULE_LINE, "line");
    play_part(rig, 20, 0, 0);
    rig_close(rig);
    rig_open(rig);
    play_part(rig, 20, 0.1f, 0.9);
    assert_finds_the_real_events(rig, line, 2 * 2);

    /* Only the second run's first walker stands in it. */
    struct rule area;
    rule_init(&area, RULE_IGNORE, "strip");
    area.shape = (struct polygon){4, {{0, 0.75f}, {1, 0.75f}, {1, 0.85f}, {0, 0.85f}}};
    assert_string_equal(describe(try_rule(rig, &area, 0)), "line1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_rule_in_force_finds_its_own_events),
        STORE_TEST(a_new_rule_is_held_to_its_filters_and_the_period),
        STORE_TEST(an_ignored_area_lists_the_events_that_would_have_gone),
        STORE_TEST(a_real_incident_counts_once_when_its_events_outlast_the_next),
        STORE_TEST(objects_of_two_runs_stay_apart_though_they_share_ids_and_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
