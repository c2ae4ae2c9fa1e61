/* Joining the fragments of an H.264 unit. */
#include "daemon/ingest/input/rtsp/rtp.h"
#include "tests/support/unit.h"

#include <string.h>

#define HEADER(marker, number) \
    0x80, (marker) << 7 | 96, (number) >> 8, (number)&255, 0, 0, 0, 9, 0, 0, 0, 1

static const uint8_t FIRST[] = {HEADER(0, 65535), 0x7c, 0x85, 'a', 'b'};
static const uint8_t MIDDLE[] = {HEADER(0, 0), 0x7c, 0x05, 'c'};

static uint8_t joined[64];
static size_t joined_size;

static void begin(void)
{
    joined_size = sizeof FIRST;
    memcpy(joined, FIRST, joined_size);
}

static bool join(const uint8_t *next, size_t size, size_t capacity)
{
    struct span bytes = {(const char *)next, (const char *)next + size};
    return rtp_join_fragments(joined, &joined_size, capacity, bytes);
}

static void the_fragments_of_a_unit_become_one_packet(void **state)
{
    (void)state;
    /* With an extension of one word. */
    uint8_t last[] = {HEADER(1, 1), 0xbe, 0xde, 0, 1, 1, 2, 3, 4, 0x7c, 0x45, 'd', 'e'};
    last[0] |= 0x10;
    begin();
    assert_true(join(MIDDLE, sizeof MIDDLE, sizeof joined));
    assert_false(rtp_ends_picture(joined));
    assert_true(join(last, sizeof last, sizeof joined));
    const uint8_t after[] = {HEADER(0, 2), 0x7c, 0x05, 'f'};
    assert_false(join(after, sizeof after, sizeof joined));

    const uint8_t whole[] = {HEADER(1, 1), 0x7c, 0xc5, 'a', 'b', 'c', 'd', 'e'};
    assert_int_equal(joined_size, sizeof whole);
    assert_memory_equal(joined, whole, sizeof whole);
    assert_true(rtp_ends_picture(joined));
}

static void any_other_packet_is_left_alone(void **state)
{
    (void)state;
    const struct {
        int at;
        uint8_t value;
    } changes[] = {
        {0, 0xa0},  /* padded */
        {1, 97},    /* another stream's */
        {1, 200},   /* RTCP */
        {3, 1},     /* after a loss */
        {7, 10},    /* of another picture */
        {12, 0x65}, /* a whole unit */
        {13, 0x85}, /* the first of another unit */
    };
    begin();
    for (size_t i = 0; i < sizeof changes / sizeof changes[0]; i++) {
        uint8_t next[sizeof MIDDLE];
        memcpy(next, MIDDLE, sizeof next);
        next[changes[i].at] = changes[i].value;
        assert_false(join(next, sizeof next, sizeof joined));
    }
    assert_false(join(MIDDLE, sizeof MIDDLE - 1, sizeof joined));
    assert_false(join(MIDDLE, sizeof MIDDLE, sizeof FIRST));
    assert_int_equal(joined_size, sizeof FIRST);
    assert_memory_equal(joined, FIRST, sizeof FIRST);
    assert_true(join(MIDDLE, sizeof MIDDLE, sizeof FIRST + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fragments_of_a_unit_become_one_packet),
        cmocka_unit_test(any_other_packet_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
