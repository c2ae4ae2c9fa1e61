/* Locations, and schedules that go by the sun. */
#include "base/text.h"
#include "config/values/schedule.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static const struct location BERLIN = {52.52, 13.4}, SVALBARD = {78.2, 15.6};
static const char CENTRAL_EUROPE[] = "CET-1CEST,M3.5.0,M10.5.0/3";
static const time_t MIDSUMMER = 1813572000, MIDWINTER = 1829386800; /* noon there, in 2027 */

static void set_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static bool holds(const char *text, struct location location, time_t time)
{
    struct schedule schedule;
    struct tm local;
    assert_true(schedule_parse(text, &schedule, NULL));
    return schedule_holds(&schedule, localtime_r(&time, &local), &location);
}

static int minutes_held(const char *text, struct location location, time_t start, int days)
{
    int minutes = 0;
    for (int i = 0; i < days * 1440; i++)
        minutes += holds(text, location, start + (time_t)i * 60);
    return minutes;
}

static void location_spellings(void **state)
{
    (void)state;
    static const char *const good[] = {"-33.9, -70.6", "-33.9 -70.6", "33.9° S, 70.6° W",
                                       " 33.9s 70.6w "};
    static const char *const bad[] = {"52.5",       "52,5 13,4", "91, 13",       "52, 181", "0, 0",
                                      "13 E, 52 N", "Berlin",    "-33.9 S, 151", "52.513.4"};
    struct location location;
    for (int i = 0; i < COUNT_OF(good); i++) {
        assert_true(location_parse(good[i], &location, NULL));
        assert_true(location.latitude == -33.9 && location.longitude == -70.6);
    }
    for (int i = 0; i < COUNT_OF(bad); i++)
        if (location_parse(bad[i], &location, NULL))
            fail_msg("'%s'", bad[i]);
}

/* The times are those of the Python package astral 2.2. */
static void night_falls_when_the_reference_says_in_any_time_zone(void **state)
{
    (void)state;
    static const struct {
        struct location location;
        time_t sunrise, sunset;
    } days[] = {
        {{52.52, 13.4}, 1813545807, 1813606373},
        {{52.52, 13.4}, 1806209475, 1806255170}, /* summer time begins */
        {{-33.9, 151.2}, 1798829296, 1798880964},
        {{-12.05, -77.04}, 1951468508, 1951513701},
        {{64.15, -21.94}, 1821423879, 1821468975},
    };
    static const char *const zones[] = {CENTRAL_EUROPE, "UTC0", "AEST-10", "PET5"};
    for (int zone = 0; zone < COUNT_OF(zones); zone++) {
        set_zone(zones[zone]);
        for (int i = 0; i < COUNT_OF(days); i++) {
            for (int side = -120; side <= 120; side += 240) {
                struct location at = days[i].location;
                assert_int_equal(holds("sunset-sunrise", at, days[i].sunrise + side), side < 0);
                assert_int_equal(holds("sunset-sunrise", at, days[i].sunset + side), side > 0);
                assert_int_equal(holds("sunrise-sunset", at, days[i].sunrise + side), side > 0);
                assert_int_equal(holds("sunset-1h-sunrise", at, days[i].sunset - 3600 + side),
                                 side > 0);
            }
        }
    }
}

static void a_clock_time_on_the_wrong_side_of_the_sun_leaves_nothing(void **state)
{
    (void)state;
    set_zone(CENTRAL_EUROPE);
    /* The sun is up from 04:43 to 21:33 in June, and from 08:15 to 15:54 in December. */
    assert_int_equal(minutes_held("sunset-21:00", BERLIN, MIDSUMMER, 1), 0);
    assert_int_equal(minutes_held("06:00-sunrise", BERLIN, MIDSUMMER, 1), 0);
    assert_in_range(minutes_held("sunset-21:00", BERLIN, MIDWINTER, 1), 304, 308);
    assert_in_range(minutes_held("06:00-sunrise", BERLIN, MIDWINTER, 1), 133, 137);
    assert_in_range(minutes_held("22:00-sunrise", BERLIN, MIDSUMMER, 1), 401, 405);
    assert_in_range(minutes_held("sunset-02:00", BERLIN, MIDSUMMER, 1), 265, 269);
}

static void a_night_belongs_to_the_day_of_its_sunset(void **state)
{
    (void)state;
    set_zone(CENTRAL_EUROPE);
    int night = minutes_held("mon sunset-sunrise", BERLIN, MIDSUMMER, 1); /* a Monday */
    assert_in_range(night, 428, 432);
    assert_int_equal(minutes_held("mon sunset-sunrise", BERLIN, MIDSUMMER, 7), night);
}

static void polar_day_and_night_have_no_gap(void **state)
{
    (void)state;
    set_zone(CENTRAL_EUROPE);
    assert_int_equal(minutes_held("sunset-sunrise", SVALBARD, MIDSUMMER, 3), 0);
    assert_int_equal(minutes_held("sunrise-sunset", SVALBARD, MIDSUMMER, 3), 3 * 1440);
    assert_int_equal(minutes_held("sunset-sunrise", SVALBARD, MIDWINTER, 3), 3 * 1440);
    assert_int_equal(minutes_held("sunrise-sunset", SVALBARD, MIDWINTER, 3), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(location_spellings),
        cmocka_unit_test(night_falls_when_the_reference_says_in_any_time_zone),
        cmocka_unit_test(a_clock_time_on_the_wrong_side_of_the_sun_leaves_nothing),
        cmocka_unit_test(a_night_belongs_to_the_day_of_its_sunset),
        cmocka_unit_test(polar_day_and_night_have_no_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
