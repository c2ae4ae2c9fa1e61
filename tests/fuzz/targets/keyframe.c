/* A keyframe. The first byte is the size of the parameter sets, which come before it. */
#include "daemon/ingest/sleep/keyframe.h"
#include "daemon/ingest/decode/sps.h"
#include "daemon/ingest/input/orientation_message.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(char *text, size_t size)
{
    size_t sets_size = (uint8_t)text[0];
    if (size < 1 + sets_size)
        return;
    AVCodecParameters format = {.extradata = exact_copy(text + 1, sets_size),
                                .extradata_size = (int)sets_size};
    AVPacket packet = {.size = (int)(size - 1 - sets_size)};
    packet.data = exact_copy(text + 1 + sets_size, (size_t)packet.size);
    for (int hevc = 0; hevc <= 1; hevc++) {
        format.codec_id = hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
        enum keyframe_kind kind =
            keyframe_kind_of(&(struct queued_packet){.packet = &packet, .format = &format});
        REQUIRE(kind == KEYFRAME_OPEN || packet.size >= 3);
        REQUIRE(orientation_is_upright(orientation_message_read(&format, &packet)) ||
                packet.size >= 7);
        REQUIRE(!sps_is_frame_coded(&format) || !hevc);
    }
    free(packet.data);
    free(format.extradata);
}
