/* Files that hold an IMAGE_FLOW. Any thread may call these. */
#pragma once

#include "api/image/codec.h"

/* Middlebury's mark for a vector that is not known. */
#define FLOW_UNKNOWN 1e9F

/* A PNG picture. Hue is direction: red to the right, cyan to the left. Still is white, unknown is
 * black, and the colour is full at the length of the longest vectors, or at one pixel if they are
 * shorter. */
bool flow_encode_picture(const struct image *flow, struct encoded *out, struct error *error);

/* Middlebury's .flo format. */
bool flow_encode_field(const struct image *flow, struct encoded *out, struct error *error);

/* The size of a .flo file of these sides. */
size_t flow_field_bytes(int width, int height);

/* Reads a .flo file into `flow`, whose size it must have. Vectors marked unknown become 0. */
bool flow_decode_field(const uint8_t *bytes, size_t size, struct image *flow, struct error *error);
