/* H.264 and H.265 as NAL units with start codes between them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Removes the units that hold nothing, and returns the new size. They come of a camera that puts
 * start codes inside its RTP payloads. Decoders skip them here, but not once they are in MP4. */
size_t annex_b_remove_empty_units(uint8_t *picture, size_t size);

/* Whether that would change anything. */
bool annex_b_has_empty_unit(const uint8_t *picture, size_t size);
