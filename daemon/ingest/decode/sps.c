#include "daemon/ingest/decode/sps.h"

#include "daemon/ingest/input/nal.h"

#include <string.h>

enum {
    SPS_UNIT = 7,
    PROFILE_BASELINE = 66,
    PROFILE_MAIN = 77,
    PROFILE_EXTENDED = 88,
    CHROMA_444 = 3,
};

/* An Exp-Golomb code, which is as long when it is signed. */
static unsigned read_code(struct nal_bits *bits)
{
    int zeros = 0;
    while (!bits->broken && !nal_read_bits(bits, 1))
        bits->broken |= ++zeros > 31;
    return bits->broken ? 0 : (1U << zeros) - 1 + nal_read_bits(bits, zeros);
}

static void skip_codes(struct nal_bits *bits, unsigned count)
{
    for (; count > 0 && !bits->broken; count--)
        read_code(bits);
}

static void skip_scaling_list(struct nal_bits *bits, int size)
{
    uint8_t scale = 8;
    for (int i = 0; i < size && scale; i++) {
        unsigned code = read_code(bits);
        scale += code % 2 ? code / 2 + 1 : -(code / 2);
    }
}

static void skip_high_profile(struct nal_bits *bits)
{
    bool is_444 = read_code(bits) == CHROMA_444;
    nal_read_bits(bits, is_444); /* separate_colour_plane_flag */
    skip_codes(bits, 2);         /* bit depths */
    nal_read_bits(bits, 1);      /* qpprime_y_zero_transform_bypass_flag */
    int lists = !nal_read_bits(bits, 1) ? 0 : is_444 ? 12 : 8;
    for (int i = 0; i < lists; i++)
        if (nal_read_bits(bits, 1))
            skip_scaling_list(bits, i < 6 ? 16 : 64);
}

/* H.264, 7.3.2.1.1, from the unit's header on. */
static bool read_frame_mbs_only_flag(const uint8_t *unit, const uint8_t *end)
{
    struct nal_bits bits = {unit, end, .recent_bytes = UINT32_MAX};
    nal_read_bits(&bits, 8);
    unsigned profile = nal_read_bits(&bits, 8);
    nal_read_bits(&bits, 16); /* constraints and level */
    skip_codes(&bits, 1);     /* seq_parameter_set_id */
    if (profile != PROFILE_BASELINE && profile != PROFILE_MAIN && profile != PROFILE_EXTENDED)
        skip_high_profile(&bits);
    skip_codes(&bits, 1); /* log2_max_frame_num_minus4 */
    unsigned order_count_type = read_code(&bits);
    if (order_count_type == 0) {
        skip_codes(&bits, 1);
    } else if (order_count_type == 1) {
        nal_read_bits(&bits, 1);
        skip_codes(&bits, 2);
        skip_codes(&bits, read_code(&bits));
    }
    skip_codes(&bits, 1);    /* max_num_ref_frames */
    nal_read_bits(&bits, 1); /* gaps_in_frame_num_value_allowed_flag */
    skip_codes(&bits, 2);    /* width and height */
    return nal_read_bits(&bits, 1);
}

bool sps_is_frame_coded(const AVCodecParameters *format)
{
    const int count_at = 5, first_at = 8; /* in MP4's record */
    if (format->codec_id != AV_CODEC_ID_H264 || format->extradata_size <= first_at)
        return false;
    const uint8_t *rest = format->extradata, *end = rest + format->extradata_size;
    if (rest[0])
        return (rest[count_at] & 31) == 1 && read_frame_mbs_only_flag(rest + first_at, end);
    bool found = false;
    while ((rest = memmem(rest, (size_t)(end - rest), "\0\0\1", 3)) && (rest += 3) < end) {
        if ((*rest & 31) != SPS_UNIT)
            continue;
        if (!read_frame_mbs_only_flag(rest, end))
            return false;
        found = true;
    }
    return found;
}
