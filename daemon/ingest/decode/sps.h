/* What FFmpeg does not tell of H.264's sequence parameter set. */
#pragma once

#include <libavcodec/codec_par.h>

#include <stdbool.h>

/* Whether the format is H.264 whose parameter sets allow no field pictures. False in any doubt. */
bool sps_is_frame_coded(const AVCodecParameters *format);
