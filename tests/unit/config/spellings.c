/* The example files, saved in each way that people and their editors do, give the same settings. */
#include "base/file.h"
#include "config/load.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const examples[] = {"vigil.conf", "cameras.d/corridor.conf",
                                       "cameras.d/gate.conf"};

struct habit {
    const char *start;       /* of the file */
    const char *indentation; /* of each line */
    const char *ending;
    const char *quote;     /* around each value but the password */
    const char *after;     /* each header, and each value but the password */
    bool capitals;         /* for sections and keys */
    const char *from, *to; /* one replacement, wherever it applies */
};

static const struct habit habits[] = {
    {.start = "\xEF\xBB\xBF"},
    {.ending = "\r\n"},
    {.ending = "\r"},
    {.ending = "\n\n"},
    {.indentation = "\t  "},
    {.indentation = "\xC2\xA0"},
    {.capitals = true},
    {.quote = "\""},
    {.quote = "'", .after = " # why"},
    {.after = "  \t"},
    {.after = " # a comment; with 2 = marks"},
    {.after = "\t; another"},
    {.from = "#", .to = ";"},
    {.from = " = ", .to = "="},
    {.from = " = ", .to = "\t=\t"},
    {.from = "[zone ", .to = "[ zone  "},
    {.from = "driveway]", .to = "\"driveway\" ]"},
    {.from = "= on", .to = "= Yes"},
    {.from = "= on", .to = "= true"},
    {.from = "= off", .to = "= NO"},
    {.from = "= 6", .to = "= 6.0#loud"},
    {.from = "30s", .to = "30"},
    {.from = "30s", .to = "0.5 Minutes"},
    {.from = "2min", .to = "2 min"},
    {.from = "30d", .to = "30 days"},
    {.from = "20GB", .to = "20 gb"},
    {.from = "2%", .to = "0.02"},
    {.from = "analysis_height", .to = "Analysis Height"},
    {.from = "side_by_side", .to = "Side-by-Side"},
    {.from = "rtsp:", .to = "RTSP:"},
    {.from = "0.5,0.2 0.5,0.9", .to = "(0.5, 0.2), (.5, .9)"},
    {.from = "mon-fri 08:00-18:00", .to = "Weekdays 8am to 6pm"},
    {"\xEF\xBB\xBF", "    ", "\r\n", "\"", " ; all at once", true, NULL, NULL},
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void retype_line(char *line, const struct habit *habit, char *out, size_t size)
{
    char *equals = strstr(line, " = ");
    bool setting = equals && line[0] != '#' && strncmp(line, "password", 8) != 0;
    for (char *at = line; habit->capitals && *at && *at != ' '; at++)
        *at = toupper((unsigned char)*at);
    const char *found = habit->from ? strstr(line, habit->from) : NULL;
    av_strlcatf(out, size, "%s", or_empty(habit->indentation));
    if (found)
        av_strlcatf(out, size, "%.*s%s%s", (int)(found - line), line, habit->to,
                    found + strlen(habit->from));
    else if (setting && habit->quote)
        av_strlcatf(out, size, "%.*s = %s%s%s", (int)(equals - line), line, habit->quote,
                    equals + 3, habit->quote);
    else
        av_strlcatf(out, size, "%s", line);
    av_strlcatf(out, size, "%s%s", setting || line[0] == '[' ? or_empty(habit->after) : "",
                habit->ending ? habit->ending : "\n");
}

/* Returns whether the habit changed anything. */
static bool save_examples(const struct habit *habit)
{
    bool changed = false;
    for (int i = 0; i < COUNT_OF(examples); i++) {
        char path[128], retyped[8192] = "";
        snprintf(path, sizeof path, "config/examples/%s", examples[i]);
        char *text = file_read(path, NULL), *original = strdup(text), *rest = text;
        av_strlcatf(retyped, sizeof retyped, "%s", or_empty(habit->start));
        while (rest && *rest)
            retype_line(strsep(&rest, "\n"), habit, retyped, sizeof retyped);
        changed |= strcmp(retyped, original) != 0;
        scratch_write(examples[i], retyped);
        free(text);
        free(original);
    }
    return changed;
}

static void every_habit_reads_like_the_clean_files(void **state)
{
    (void)state;
    static struct config clean, typed;
    assert_true(config_load("config/examples/vigil.conf", &clean));
    const struct camera_settings *gate = &clean.cameras[1].settings;
    assert_true(clean.daemon.storage.keep_s == 30 * 86400);
    assert_int_equal(clean.daemon.storage.max_size_bytes, 20000000000);
    assert_string_equal(gate->url, "rtsp://camera.example/stream1");
    assert_true(gate->sensitivity == 6 && gate->rule_count == 4 && gate->rules[0].loiter_s == 30);

    for (int i = 0; i < COUNT_OF(habits); i++) {
        assert_true(save_examples(&habits[i]));
        if (!config_load(scratch_path("vigil.conf"), &typed) ||
            !daemon_settings_equal(&typed.daemon, &clean.daemon))
            fail_msg("habit %d: %s", i, or_empty(typed.problems.text));
        assert_int_equal(typed.camera_count, 2);
        for (int j = 0; j < 2; j++)
            if (typed.cameras[j].problems.text ||
                !camera_settings_equal(&typed.cameras[j].settings, &clean.cameras[j].settings))
                fail_msg("habit %d: %s", i, or_empty(typed.cameras[j].problems.text));
        config_free(&typed);
    }
    config_free(&clean);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(every_habit_reads_like_the_clean_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
