#include "config/files/rule_edit.h"

#include "base/file.h"
#include "config/files/document.h"
#include "config/options/options.h"
#include "tests/support/scratch.h"
#include "tests/support/shapes.h"
#include "tests/support/unit.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOP "\xEF\xBB\xBF# the gate\r\n[Camera]\r\npassword_file = absent\r\n\r\n"
#define YARD \
    "[zone yard] ; east\r\n  Points = \"0,0 1,0 1,1\"  # drawn\r\n  # slow\r\n  loiter=2 min\r\n"
#define BOTTOM "\r\n# in and out\r\n[line door]\r\npoints = 0,0 1,1"

static char path[512];
static struct rule rule;
static struct error error;

static struct rule_target target(enum rule_kind kind, const char *name)
{
    return (struct rule_target){.path = path, .kind = kind, .name = name};
}

static void start(const char *text)
{
    snprintf(path, sizeof path, "%s", scratch_write("gate.conf", text));
}

static void assert_file(const char *expected)
{
    char *text = file_read(path, NULL);
    assert_string_equal(text, expected);
    free(text);
}

static void read_rule(const char *name)
{
    static struct camera_settings camera;
    struct problems problems = {0};
    char *text = file_read(path, NULL);
    camera_settings_init(&camera);
    assert_true(document_read(
        &(struct document){DOCUMENT_RULES, path, NULL, &camera, &problems, NULL, NULL}, text));
    assert_non_null(camera_settings_rule(&camera, name));
    rule = *camera_settings_rule(&camera, name);
    problems_clear(&problems);
    free(text);
}

static bool put(struct rule_target where, const char *key, const char *value)
{
    bool created;
    return rule_file_put(&where, &(struct rule_field){key, value}, 1, &rule, &created, &error);
}

static void only_the_changed_values_are_rewritten(void **state)
{
    (void)state;
    start(TOP YARD BOTTOM);
    assert_true(put(target(RULE_ZONE, "yard"), "loiter", "120"));
    assert_file(TOP YARD BOTTOM);
    assert_true(put(target(RULE_ZONE, "yard"), "points", "[[0.25,0],[1,0],[1,1]]"));
    assert_true(put(target(RULE_ZONE, "yard"), "motion", "false"));
    assert_true(rule.loiter_s == 120 && !rule.motion);
    assert_true(put(target(RULE_ZONE, "yard"), "loiter", NULL));
    assert_true(put(target(RULE_LINE, "door"), "min_size", "2%"));
    assert_file(TOP "[zone yard] ; east\r\n  Points = \"0.25,0 1,0 1,1\"  # drawn\r\n  # slow\r\n"
                    "  loiter=off\r\n  motion = off\r\n" BOTTOM "\r\nmin_size = 0.02");
}

static void adding_and_deleting_leave_the_rest(void **state)
{
    (void)state;
    start(TOP YARD BOTTOM);
    struct rule_target clock = target(RULE_IGNORE, "clock"), yard = target(RULE_ZONE, "yard");
    assert_true(put(clock, "points", "0,0 1,0 0,1"));
    assert_file(TOP YARD BOTTOM "\r\n\r\n[ignore clock]\r\npoints = 0,0 1,0 0,1\r\n");
    assert_true(rule_file_delete(&clock, &error));
    assert_true(rule_file_delete(&yard, &error));
    assert_file(TOP "  # slow\r\n" BOTTOM "\r\n");
    assert_false(rule_file_delete(&yard, &error));
    assert_int_equal(error.kind, ERROR_NOT_FOUND);
}

static void a_rename_changes_only_the_header(void **state)
{
    (void)state;
    start(TOP "[zone  \"yard\" ] ; east\r\npoints = 0,0 1,0 1,1\r\n" BOTTOM);
    struct rule_target yard = target(RULE_ZONE, "yard");
    yard.new_name = "door";
    assert_false(put(yard, "motion", "on"));
    assert_int_equal(error.kind, ERROR_CONFLICT);
    yard.new_name = "lawn";
    assert_true(put(yard, "motion", "on"));
    assert_false(put(yard, "points", "0,0 1,0 0,1"));
    assert_int_equal(error.kind, ERROR_NOT_FOUND);
    assert_file(TOP "[zone  \"lawn\" ] ; east\r\npoints = 0,0 1,0 1,1\r\n" BOTTOM);
}

static void any_name_of_a_direction_replaces_any_other(void **state)
{
    (void)state;
    const char *values[] = {"", " in", " \"in\" # why", " # why", "\"a\"#why", "; why"};
    const char *names[] = {"", "out", "a # b", "\"a\" 'b'", "l'entrée", " ;", "a#b"};
    for (int i = 0; i < COUNT_OF(values) * COUNT_OF(names); i++) {
        const char *name = names[i / COUNT_OF(values)];
        char text[128], sent[RULE_ETAG_SIZE], read[RULE_ETAG_SIZE];
        snprintf(text, sizeof text, "[line door]\nleft_to_right_name =%s\npoints = 0,0 1,1\n",
                 values[i % COUNT_OF(values)]);
        start(text);
        assert_true(put(target(RULE_LINE, "door"), "left_to_right_name", name));
        rule_etag(&rule, sent);
        read_rule("door");
        rule_etag(&rule, read);
        assert_string_equal(rule.left_to_right_name, name);
        assert_string_equal(sent, read);
    }
    assert_false(put(target(RULE_LINE, "door"), "left_to_right_name", "\"'”’"));
    assert_false(put(target(RULE_LINE, "door"), "left_to_right_name", "a\n[camera]"));
}

#define DOOR(direction, name) \
    "[line door]\ndirection = " direction "\npoints = 0.5,1 0.5,0\nright_to_left_name = " name "\n"

static void a_direction_may_be_given_by_its_name_and_outlasts_it(void **state)
{
    (void)state;
    struct rule_target door = target(RULE_LINE, "door");
    start(DOOR("In", "in"));
    read_rule("door");
    assert_int_equal(rule.crossing, LINE_RIGHT_TO_LEFT);
    assert_true(put(door, "direction", "in"));
    assert_file(DOOR("In", "in"));
    assert_true(put(door, "right_to_left_name", "home"));
    assert_file(DOOR("right_to_left", "home"));
    assert_true(put(door, "direction", "rightwards"));
    assert_file(DOOR("left_to_right", "home"));
    assert_false(put(door, "direction", "in"));
    assert_non_null(strstr(error.message, "right_to_left (here 'home')"));

    start(DOOR("rightwards", "in"));
    assert_true(put(door, "points", "0.5,0 0.5,1"));
    read_rule("door");
    assert_int_equal(rule.crossing, LINE_LEFT_TO_RIGHT);
}

static void the_mode_and_a_link_are_kept(void **state)
{
    (void)state;
    const char *real = scratch_write("elsewhere/real.conf", YARD);
    snprintf(path, sizeof path, "%s", scratch_path("gate.conf"));
    assert_int_equal(chmod(real, 0640) | symlink("elsewhere/real.conf", path), 0);
    assert_true(put(target(RULE_ZONE, "yard"), "flow", "on"));
    struct stat status;
    assert_true(lstat(path, &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat(real, &status) == 0 && (status.st_mode & 07777) == 0640);
    assert_file(YARD "  flow = on\r\n");

    assert_int_equal(chmod(real, 0440), 0);
    assert_false(put(target(RULE_ZONE, "yard"), "flow", "off"));
    assert_int_equal(error.kind, ERROR_CONFLICT);
}

static void a_newer_edit_is_never_overwritten(void **state)
{
    (void)state;
    start(YARD);
    struct rule_target yard = target(RULE_ZONE, "yard");
    char etag[RULE_ETAG_SIZE];
    read_rule("yard");
    rule_etag(&rule, etag);
    yard.if_match = etag;

    start(TOP YARD "flow = on\n");
    assert_false(put(yard, "loiter", "1s"));
    assert_int_equal(error.kind, ERROR_STALE);
    assert_false(rule_file_delete(&yard, &error));
    assert_int_equal(error.kind, ERROR_STALE);
    assert_false(file_replace(path, YARD, "lost", &error));
    assert_int_equal(error.kind, ERROR_STALE);
    assert_file(TOP YARD "flow = on\n");

    start(TOP);
    assert_false(put(yard, "points", "0,0 1,0 0,1"));
    assert_int_equal(error.kind, ERROR_STALE);
    start(TOP YARD BOTTOM);
    assert_true(put(yard, "loiter", "1s"));
    assert_false(
        put((struct rule_target){path, RULE_ZONE, "yard", .only_if_new = true}, "flow", "1"));
    assert_int_equal(error.kind, ERROR_STALE);
}

static void a_refused_edit_changes_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *name, *key, *value;
        enum error_kind kind;
    } cases[] = {
        {"yard", "loiter", "5s\n[camera]\nurl = rtsp://other.example/", ERROR_INVALID},
        {"yard", "points", "0,0 1,0\n1,1", ERROR_INVALID},
        {"yard", "schedule", "mon\r[camera]", ERROR_INVALID},
        {"yard", "schedule", "sunset-sunrise", ERROR_INVALID}, /* there is no location */
        {"yard", "url", "rtsp://other.example/", ERROR_INVALID},
        {"yard", "loiter = 1\nflow", "on", ERROR_INVALID},
        {"a]\n[camera", "points", "0,0 1,0 1,1", ERROR_INVALID},
        {"yard", "points", NULL, ERROR_INVALID},
        {"yard", "points", "0,0 1,1 1,0 0,1", ERROR_INVALID},
        {"yard", "max_distance", "5m", ERROR_INVALID},
        {"new", "loiter", "5s", ERROR_INVALID},
        {"door", "points", "0,0 1,0 1,1", ERROR_CONFLICT},
    };
    start(TOP YARD BOTTOM);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_false(put(target(RULE_ZONE, cases[i].name), cases[i].key, cases[i].value));
        assert_int_equal(error.kind, cases[i].kind);
    }

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max});
    bool saved = put(target(RULE_ZONE, "yard"), "loiter", "5s");
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_true(!saved && error.kind == ERROR_UNAVAILABLE);
    assert_file(TOP YARD BOTTOM);

    start(YARD "[line door]\npoints = 0,");
    assert_false(put(target(RULE_ZONE, "yard"), "loiter", "5s"));
    assert_int_equal(error.kind, ERROR_CONFLICT);
    assert_mentions(error.message, "gate.conf:6: points");
}

static void *add_sixteen_lines(void *prefix)
{
    for (int i = 0; i < 16; i++) {
        char name[16];
        snprintf(name, sizeof name, "%s%d", (const char *)prefix, i);
        struct rule_target line = target(RULE_LINE, name);
        struct rule added;
        bool created;
        if (!rule_file_put(&line, &(struct rule_field){"points", "0,0 1,1"}, 1, &added, &created,
                           NULL) ||
            !created)
            return prefix;
    }
    return NULL;
}

static void simultaneous_edits_all_arrive_up_to_the_limit(void **state)
{
    (void)state;
    start("");
    static char prefixes[4][2] = {"a", "b", "c", "d"};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_sixteen_lines, prefixes[i]), 0);
    for (int i = 0; i < 4; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    assert_false(put(target(RULE_LINE, "extra"), "points", "0,0 1,1"));
    assert_int_equal(error.kind, ERROR_TOO_LARGE);
}

static struct rule random_zone(uint64_t *seed)
{
    struct rule zone;
    rule_init(&zone, RULE_ZONE, "yard");
    zone.shape = random_polygon(seed);
    zone.motion = random_next(seed) % 2;
    zone.heading = random_next(seed) % 9;
    zone.min_size = random_between(seed, 0, 1e-4);
    zone.loiter_s = random_next(seed) % 2 ? random_between(seed, 1, 86400) : 0;
    zone.object_left_s = 60 * (random_next(seed) % 1441);
    zone.max_distance_m = random_between(seed, 1, 100);
    zone.schedule.count = random_next(seed) % (SCHEDULE_MAX_SPANS + 1);
    for (int i = 0; i < zone.schedule.count; i++) {
        int first = random_next(seed) % 1440;
        zone.schedule.spans[i] =
            (struct schedule_span){1 + random_next(seed) % 127,
                                   {FROM_MIDNIGHT, first},
                                   {FROM_MIDNIGHT, (first + random_next(seed) % 1439) % 1440 + 1}};
        if (random_next(seed) % 2)
            zone.schedule.spans[i].start = (struct schedule_time){FROM_SUNSET, first / 2 - 360};
    }
    return zone;
}

static void any_rule_survives_the_round_trip(void **state)
{
    (void)state;
    uint64_t seed = 3;
    start(TOP YARD BOTTOM);
    struct rule_target yard = {path, RULE_ZONE, "yard", .measures_distance = true,
                               .has_location = true};
    for (int round = 0; round < 100; round++) {
        struct rule zone = random_zone(&seed);
        struct rule_value values[RULE_MAX_VALUES];
        struct rule_field fields[RULE_MAX_VALUES + 1];
        int count = rule_describe(&zone, values);
        assert_in_range(count, 1, RULE_MAX_VALUES);
        for (int i = 0; i < count; i++) {
            if (values[i].type != RULE_VALUE_TEXT && round % 2)
                snprintf(values[i].text, sizeof values[i].text, "%.17g", values[i].number);
            fields[i] = (struct rule_field){values[i].key, values[i].text};
        }
        char points[8192], sent[RULE_ETAG_SIZE], read[RULE_ETAG_SIZE];
        option_format(option_find(SECTION_ZONE, span_of("points"), NULL), &zone, points,
                      sizeof points);
        fields[count] = (struct rule_field){"points", points};
        bool created;
        if (!rule_file_put(&yard, fields, count + 1, &rule, &created, &error))
            fail_msg("%s", error.message);
        read_rule("yard");
        assert_true(rule_equal(&rule, &zone));
        rule_etag(&zone, sent);
        rule_etag(&rule, read);
        assert_string_equal(sent, read);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_the_changed_values_are_rewritten),
        scratch_test(adding_and_deleting_leave_the_rest),
        scratch_test(a_rename_changes_only_the_header),
        scratch_test(a_direction_may_be_given_by_its_name_and_outlasts_it),
        scratch_test(any_name_of_a_direction_replaces_any_other),
        scratch_test(the_mode_and_a_link_are_kept),
        scratch_test(a_newer_edit_is_never_overwritten),
        scratch_test(a_refused_edit_changes_nothing),
        scratch_test(simultaneous_edits_all_arrive_up_to_the_limit),
        scratch_test(any_rule_survives_the_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
