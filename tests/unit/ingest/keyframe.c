#include "daemon/ingest/sleep/keyframe.h"
#include "tests/support/unit.h"

#include <libavutil/macros.h>

#include <stdlib.h>
#include <string.h>

/* The copy has no padding, so a sanitizer sees any read past its end. */
static enum keyframe_kind kind_of(enum AVCodecID codec, bool sized, const uint8_t *bytes, int size)
{
    uint8_t record[23] = {[0] = 1, [4] = 0xff, [21] = 0xff};
    AVCodecParameters format = {
        .codec_id = codec, .extradata = record, .extradata_size = sized ? sizeof record : 0};
    AVPacket packet = {.data = memcpy(malloc((size_t)size), bytes, (size_t)size), .size = size};
    enum keyframe_kind kind =
        keyframe_kind_of(&(struct queued_packet){.packet = &packet, .format = &format});
    free(packet.data);
    return kind;
}

static void the_first_slice_decides_in_either_framing_and_a_cut_one_is_open(void **state)
{
    (void)state;
    const struct {
        enum AVCodecID codec;
        uint8_t other, slice[2];
        enum keyframe_kind kind;
    } cases[] = {
        {AV_CODEC_ID_H264, 0x67, {0x65, 0x88}, KEYFRAME_CLOSED},
        {AV_CODEC_ID_H264, 0x06, {0x41, 0x88}, KEYFRAME_OPEN},
        {AV_CODEC_ID_H264, 0x06, {0x41, 0xb8}, KEYFRAME_OPEN},
        {AV_CODEC_ID_H264, 0x06, {0x41, 0x9a}, KEYFRAME_GRADUAL},
        {AV_CODEC_ID_HEVC, 32 << 1, {19 << 1, 1}, KEYFRAME_CLOSED},
        {AV_CODEC_ID_HEVC, 39 << 1, {21 << 1, 1}, KEYFRAME_OPEN},
        {AV_CODEC_ID_HEVC, 39 << 1, {1 << 1, 1}, KEYFRAME_GRADUAL},
    };
    for (size_t i = 0; i < 2 * FF_ARRAY_ELEMS(cases); i++) {
        bool sized = i % 2;
        uint8_t bytes[] = {0, 0, 0, 1 + sized, cases[i / 2].other, 1, 0, 0, 0, 1 + sized, 0, 0};
        memcpy(bytes + 10, cases[i / 2].slice, 2);
        for (int size = 1; size <= 12; size++)
            assert_int_equal(kind_of(cases[i / 2].codec, sized, bytes, size),
                             size == 12 ? cases[i / 2].kind : KEYFRAME_OPEN);
        memset(bytes, 0xff, 4);
        assert_int_equal(kind_of(cases[i / 2].codec, true, bytes, 12), KEYFRAME_OPEN);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_slice_decides_in_either_framing_and_a_cut_one_is_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
