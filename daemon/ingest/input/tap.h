/* A copy of a live source's compressed video, for recording without decoding. */
#pragma once

#include <libavcodec/codec_par.h>
#include <libavcodec/packet.h>

#include <stdbool.h>

struct tapped_packet {
    /* One whole picture. `pts` and `dts` are microseconds of video_frame.time_s, and never unset:
     * `dts` rises strictly, across reconnects too, and is at most `pts`, which it may trail by
     * three frames. AV_PKT_FLAG_KEY marks keyframes. */
    const AVPacket *packet;
    /* On every keyframe, else NULL: codec, size and parameter sets (`extradata`), which hold until
     * the next keyframe. RTSP gives Annex B form; a file, FLV or HLS gives what it holds. */
    const AVCodecParameters *format;
    bool first; /* of a connection, and so a keyframe; there is a gap before it */
};

struct packet_tap {
    /* Called on the source's thread for every packet, in decoding order, before it is decoded and
     * even if it never is. Must not block. Keep a packet with av_packet_ref(). May be NULL. */
    void (*receive)(void *context, const struct tapped_packet *packet);
    void *context;
};
