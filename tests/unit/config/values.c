#include "config/values/values.h"

#include "base/text.h"
#include "config/values/addresses.h"
#include "config/values/schedule.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

#define REFUSED NAN

struct spelling {
    const char *text;
    double value;
};

typedef bool parser(const char *text, double *out, struct error *error);

static void check_spellings(parser *parse, const struct spelling *spellings, int count)
{
    for (int i = 0; i < count; i++) {
        double value = NAN;
        struct error error = {0};
        bool read = parse(spellings[i].text, &value, &error);
        if (isnan(spellings[i].value) ? read || error.kind != ERROR_INVALID
                                      : !read || fabs(value - spellings[i].value) > 1e-6)
            fail_msg("'%s' gave %f (%s)", spellings[i].text, value, error.message);
    }
}

#define CHECK(parse, ...)                                       \
    do {                                                        \
        const struct spelling spellings[] = {__VA_ARGS__};      \
        check_spellings(parse, spellings, COUNT_OF(spellings)); \
    } while (0)

static void durations(void **state)
{
    (void)state;
    CHECK(parse_duration, {"30s", 30}, {"30", 30}, {" 2 min ", 120}, {"2MIN", 120}, {"1h30m", 5400},
          {"1 hour 30 minutes", 5400}, {"500ms", 0.5}, {"1.5h", 5400}, {".5s", 0.5},
          {"7 Days", 604800}, {"2w", 1209600}, {"30\xC2\xA0s", 30}, {"0", 0}, {"", REFUSED},
          {"s", REFUSED}, {"-5s", REFUSED}, {"1h30", REFUSED}, {"1s1h", REFUSED}, {"1,5h", REFUSED},
          {"3 months", REFUSED}, {"nan", REFUSED}, {"infs", REFUSED}, {"0x1d", REFUSED},
          {"1e999s", REFUSED}, {"1:30", REFUSED}, {"1h-30m", REFUSED});
}

static bool size_as_number(const char *text, double *out, struct error *error)
{
    int64_t bytes = 0;
    bool read = parse_size(text, &bytes, error);
    *out = bytes;
    return read;
}

static void sizes_lengths_and_shares(void **state)
{
    (void)state;
    CHECK(size_as_number, {"20GB", 20e9}, {"20 gb", 20e9}, {"20G", 20e9}, {"512MiB", 512 << 20},
          {"1.5 TB", 1.5e12}, {"10Gi", 10 * 0x1p30}, {"20", REFUSED}, {"-1GB", REFUSED},
          {"1,5GB", REFUSED}, {"20GB more", REFUSED}, {"1e17TB", REFUSED});
    CHECK(parse_length, {"12cm", 0.12}, {"0.12", 0.12}, {"120 mm", 0.12}, {"10 ft", 3.048},
          {"5s", REFUSED}, {"-1m", REFUSED});
    CHECK(parse_share, {"2%", 0.02}, {"2 %", 0.02}, {"0.02", 0.02}, {"1", 1}, {"2", REFUSED},
          {"101%", REFUSED}, {"%", REFUSED}, {"", REFUSED});
}

static bool time_at_noon(const char *text, double *out, struct error *error)
{
    return parse_time(text, 1798891200, out, error);
}

static void times(void **state)
{
    (void)state;
    CHECK(time_at_noon, {"1798873200.4", 1798873200.4}, {"now", 1798891200}, {"-2h", 1798884000},
          {"-90", 1798891110}, {"2027-01-02T12:00:00Z", 1798891200},
          {"2027-01-02t12:00:00.25z", 1798891200.25}, {"2027-01-02T13:00:00+01:00", 1798891200},
          {"2027-01-02T13:00:00 01:00", 1798891200}, {"2027-01-02 06:30:00-05:30", 1798891200},
          {"2028-02-29T00:00:00Z", 1835395200}, {"2027-02-29T00:00:00Z", REFUSED},
          {"2027-00-10T00:00:00Z", REFUSED}, {"2027-01-02T24:00:00Z", REFUSED},
          {"2027-01-02T12:00:00", REFUSED}, {"2027-01-02", REFUSED}, {"1798891200000", REFUSED},
          {"2h", REFUSED}, {"", REFUSED}, {"-", REFUSED});
}

static void integers_and_switches(void **state)
{
    (void)state;
    int64_t number;
    assert_true(parse_integer(" 010 ", 0, 10, &number, NULL));
    assert_int_equal(number, 10);
    static const char *const refused[] = {
        "11", "-1", "1.5", "abc", "", "1 2", "9999999999999999999"};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_integer(refused[i], 0, i < 2 ? 10 : INT64_MAX, &number, NULL));

    static const char *const words[] = {"Off", "ON", "no", "Yes", "FALSE", "true", "0", "1"};
    bool on;
    for (int i = 0; i < COUNT_OF(words); i++) {
        assert_true(parse_switch(words[i], &on, NULL));
        assert_int_equal(on, i % 2);
    }
    assert_false(parse_switch("maybe", &on, NULL));
    assert_false(parse_switch("", &on, NULL));
}

static void points_and_boxes(void **state)
{
    (void)state;
    static const char *const same[] = {"0.1,0.5 1,0",        "0.1, 0.5  1 , 0",
                                       "(0.1, 0.5), (1, 0)", "[[0.1,0.5],[1.0,0.0]]",
                                       ".1,.5; 1,-0;",       "0.1,0.5,1,0"};
    const struct polygon expected = {2, {{0.1F, 0.5F}, {1, 0}}};
    struct polygon shape;
    for (int i = 0; i < COUNT_OF(same); i++) {
        assert_true(parse_points(same[i], &shape, NULL));
        assert_memory_equal(&shape, &expected, sizeof shape);
    }
    static const char *const refused[] = {"",        "0.1",         "0.1,0.5 1", "100,200 300,400",
                                          "0,5 0,5", "0.1,0.5.2,1", "nan,0",     "-0.1,0"};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_points(refused[i], &shape, NULL));

    char many[1024] = "";
    for (int i = 0; i <= POLYGON_MAX_POINTS; i++)
        av_strlcatf(many, sizeof many, "0,0 ");
    struct error error;
    assert_false(parse_points(many, &shape, &error));
    assert_int_equal(error.kind, ERROR_TOO_LARGE);
    assert_true(parse_points(many + 4, &shape, NULL));

    struct box box;
    assert_true(parse_box("0.1,0.2,0.9,0.3", &box, NULL));
    assert_true(box.x == 0.1F && box.y == 0.2F && box.width == 0.9F && box.height == 0.3F);
    assert_false(parse_box("0.5,0,0.6,1", &box, NULL));
    assert_false(parse_box("0,0,0,1", &box, NULL));
    assert_false(parse_box("0,0,1", &box, NULL));
}

static void schedule_spellings(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Always", "always"},
        {"mon-fri 18:00-07:00; sat sun", "mon-fri 18:00-07:00, sat-sun 00:00-24:00"},
        {"Sat,Sun; Weekdays 6pm to 7:30am", "sat-sun 00:00-24:00, mon-fri 18:00-07:30"},
        {"mon, wed and Friday 8:00 – 12:00", "mon wed fri 08:00-12:00"},
        {"tues 08:00-12:00, 13:00-00:00", "tue 08:00-12:00, tue 13:00-24:00"},
        {"fri-mon", "mon fri-sun 00:00-24:00"},
        {"12am-12pm", "mon-sun 00:00-12:00"},
        {"", NULL},
        {"mon 9-5", NULL},
        {"mon 9:00-5pm", NULL},
        {"mon 08:00-08:00", NULL},
        {"mon 08:00-25:00", NULL},
        {"mon- 08:00-09:00", NULL},
        {"someday", NULL},
        {"08:00-09:00 mon-fri", NULL},
        {"sat, mon-fri 08:00-09:00", "mon-sat 08:00-09:00"},
        {"Sunset to Sunrise", "mon-sun sunset-sunrise"},
        {"sun sunset-11pm, 5:00 – sunrise", "sun sunset-23:00, sun 05:00-sunrise"},
        {"sunset-30min-sunrise+1h30m", "mon-sun sunset-30min-sunrise+90min"},
        {"sat sunset + 1 hour to 00:00", "sat sunset+60min-24:00"},
        {"sunset", NULL},
        {"sunset-30min", NULL},
        {"sunset-sunset", NULL},
        {"sunset+30-sunrise", NULL},
        {"sunset+7h-sunrise", NULL},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct schedule schedule;
        char text[256];
        if (schedule_parse(cases[i][0], &schedule, NULL) != (cases[i][1] != NULL))
            fail_msg("'%s'", cases[i][0]);
        if (!cases[i][1])
            continue;
        schedule_format(&schedule, text, sizeof text);
        assert_string_equal(text, cases[i][1]);
    }
}

static void a_night_belongs_to_the_day_it_starts_on(void **state)
{
    (void)state;
    struct schedule schedule;
    assert_true(schedule_parse("sun 22:00-06:00", &schedule, NULL));
    for (int minute = 0; minute < 7 * 1440; minute++) {
        struct tm local = {
            .tm_wday = minute / 1440, .tm_hour = minute / 60 % 24, .tm_min = minute % 60};
        assert_int_equal(schedule_holds(&schedule, &local, &(struct location){0}),
                         minute >= 22 * 60 && minute < 30 * 60);
    }
}

static void listen_addresses(void **state)
{
    (void)state;
    static const struct {
        const char *text, *host;
        bool loopback;
    } cases[] = {{"127.0.0.2:80", "127.0.0.2", true},
                 {"LocalHost:80", "127.0.0.1", true},
                 {"80", "127.0.0.1", true},
                 {"[::1]:80", "::1", true},
                 {"[::]:80", "::", false},
                 {"0.0.0.0:80", "0.0.0.0", false}};
    struct listen_address address;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_listen_address(cases[i].text, &address, NULL));
        assert_string_equal(address.host, cases[i].host);
        assert_int_equal(address.port, 80);
        assert_int_equal(listen_address_is_loopback(&address), cases[i].loopback);
    }
    static const char *const refused[] = {":80", "::1", "127.0.0.1", "127.0.0.1:65536",
                                          "127.example:80"};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_listen_address(refused[i], &address, NULL));
}

static void urls(void **state)
{
    (void)state;
    static const char *const schemes[] = {"rtsp://"};
    static const char *const kept[] = {"rtsp://camera.example",
                                       "rtsp://a:p@ss@camera.example:554/x", "rtsp://[::1]:554/x",
                                       "rtsp://camera.example:554/p=a@b"};
    char url[64];
    for (int i = 0; i < COUNT_OF(kept); i++) {
        assert_true(parse_url(kept[i], schemes, 1, url, sizeof url, NULL));
        assert_string_equal(url, kept[i]);
    }
    assert_true(parse_url("RTSP://Host/Path", schemes, 1, url, sizeof url, NULL));
    assert_string_equal(url, "rtsp://Host/Path");
    static const char *const padded[][2] = {
        {"rtsp://192.000.002.010", "rtsp://192.0.2.10"},
        {"rtsp://01:02@192.0.2.009:554/01.02.03.04", "rtsp://01:02@192.0.2.9:554/01.02.03.04"},
        {"rtsp://01.02.03.04.example/", "rtsp://01.02.03.04.example/"},
        {"rtsp://01.02.03.0400/", "rtsp://01.02.03.0400/"},
    };
    for (int i = 0; i < COUNT_OF(padded); i++) {
        assert_true(parse_url(padded[i][0], schemes, 1, url, sizeof url, NULL));
        assert_string_equal(url, padded[i][1]);
    }
    static const char *const refused[] = {"rtmp://host",         "rtsp://",
                                          "rtsp:///x",           "rtsp://host:99999/",
                                          "rtsp://a:p/w@host/x", "rtsp://a:12/3@host",
                                          "rtsp://a:p#w@host",   "rtsp://host/a b"};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_url(refused[i], schemes, 1, url, sizeof url, NULL));
}

static void sets(void **state)
{
    (void)state;
    static const char *const names[] = {NULL, "cat", "dog"};
    static const char *const both[] = {"cat, dog", "DOG,cat", " cat  dog ", "cat; dog,",
                                       "cat,dog,cat"};
    static const char *const wrong[] = {"", ",", "cats", "cat, any", "cat + dog", "cat,,dog"};
    unsigned set;
    for (int i = 0; i < COUNT_OF(both); i++)
        assert_true(parse_set(both[i], names, 3, "any", &set, NULL) && set == 6);
    assert_true(parse_set("Any", names, 3, "any", &set, NULL) && set == 0);
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        struct error error;
        assert_false(parse_set(wrong[i], names, 3, "any", &set, &error));
        assert_string_equal(error.message, "expected any, or a list of cat or dog");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations),
        cmocka_unit_test(sizes_lengths_and_shares),
        cmocka_unit_test(times),
        cmocka_unit_test(integers_and_switches),
        cmocka_unit_test(sets),
        cmocka_unit_test(points_and_boxes),
        cmocka_unit_test(schedule_spellings),
        cmocka_unit_test(a_night_belongs_to_the_day_it_starts_on),
        cmocka_unit_test(listen_addresses),
        cmocka_unit_test(urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
