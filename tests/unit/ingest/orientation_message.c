#include "daemon/ingest/input/orientation_message.h"
#include "tests/support/unit.h"

#include <libavutil/display.h>

#include <stdlib.h>
#include <string.h>

/* What FFmpeg's matrix for such a message means. */
static struct vision_orientation expected(bool flip_x, bool flip_y, int quarters)
{
    AVPacket *packet = av_packet_alloc();
    void *matrix = av_packet_new_side_data(packet, AV_PKT_DATA_DISPLAYMATRIX, 9 * sizeof(int32_t));
    av_display_rotation_set(matrix, (flip_x == flip_y ? -90 : 90) * quarters);
    av_display_matrix_flip(matrix, flip_x, flip_y);
    struct vision_orientation orientation = packet_orientation(packet);
    av_packet_free(&packet);
    return orientation;
}

/* The copy has no padding, so a sanitizer sees any read past its end. */
static struct vision_orientation read_copy(bool hevc, bool sized, const uint8_t *bytes, int size)
{
    uint8_t record[23] = {[0] = 1, [4] = 0xff, [21] = 0xff};
    AVCodecParameters format = {.codec_id = hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264,
                                .extradata = record,
                                .extradata_size = sized ? sizeof record : 0};
    AVPacket packet = {.data = memcpy(malloc((size_t)size), bytes, (size_t)size), .size = size};
    struct vision_orientation orientation = orientation_message_read(&format, &packet);
    free(packet.data);
    return orientation;
}

static void it_is_found_behind_another_message_and_read_as_a_decoder_does(void **state)
{
    (void)state;
    for (int i = 0; i < 128; i++) {
        bool hevc = i & 1, sized = i & 2, flip_x = i & 4, flip_y = i & 8, cancels = i & 16;
        int quarters = i >> 5, flags = cancels << 7 | flip_x << 6 | flip_y << 5 | quarters << 3;
        const uint8_t messages[] = {5, 3, 0, 0, 3, 1, 47, 3, flags, 0, 0x18, 0x80};
        int start = hevc ? 6 : 5, size = start + (int)sizeof messages;
        uint8_t bytes[32] = {0, 0, 0, sized ? size - 4 : 1, hevc ? 39 << 1 : 6, 1};
        memcpy(bytes + start, messages, sizeof messages);
        struct vision_orientation found = read_copy(hevc, sized, bytes, size);
        assert_true(cancels ? orientation_is_upright(found)
                            : orientation_equal(found, expected(flip_x, flip_y, quarters)));
        for (int cut = 1; cut < size - 1; cut++)
            assert_true(orientation_is_upright(read_copy(hevc, sized, bytes, cut)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_found_behind_another_message_and_read_as_a_decoder_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
