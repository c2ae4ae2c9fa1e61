/* The display orientation message of H.264 and H.265. A stream may send it once a connection, and
 * recordings begin at later keyframes, so it is read without decoding. */
#pragma once

#include "daemon/ingest/input/picture_shape.h"

/* Upright if the packet has none. */
struct vision_orientation orientation_message_read(const AVCodecParameters *format,
                                                   const AVPacket *packet);
