#include <string.h>

#include "gpu/image/image.h"

enum {
    GUARD_WORDS = IMAGE_ALIGNMENT / sizeof(uint32_t),
};

static size_t mask_bytes(const struct bit_mask *mask)
{
    return sizeof(uint32_t) * mask->stride_words * mask->height;
}

struct bit_mask bit_mask_allocate(struct arena *arena, int width, int height)
{
    struct bit_mask mask = {NULL, width, height, ROUND_UP(width, IMAGE_ALIGNMENT) / 32};
    uint32_t *words = arena_device(arena, mask_bytes(&mask) + IMAGE_ALIGNMENT);
    mask.words = words ? words + GUARD_WORDS : NULL;
    return mask;
}

enum vision_status bit_mask_read(struct vision_stream *stream, const struct bit_mask *mask,
                                 uint8_t *out)
{
    enum vision_status status = stream_buffer_reserve(&stream->picture, mask_bytes(mask));
    if (status != VISION_OK)
        return status;
    uint32_t *words = (uint32_t *)stream->picture.data;
    stream_copy(stream, words, mask->words, mask_bytes(mask));
    status = stream_wait(stream);
    int width = mask->width;
    for (int y = 0; y < mask->height; y++, out += width) {
        const uint32_t *row = words + y * mask->stride_words;
        memset(out, 0, width);
        for (int left = 0; left < width; left += 32)
            for (int x = left; row[left >> 5] && x < left + 32 && x < width; x++)
                out[x] = -(row[x >> 5] >> (x & 31) & 1);
    }
    return status;
}

enum vision_status bit_mask_write(struct vision_stream *stream, const struct bit_mask *mask,
                                  const uint8_t *pixels)
{
    enum vision_status status = stream_buffer_reserve(&stream->picture, mask_bytes(mask));
    if (status != VISION_OK)
        return status;
    uint32_t *words = (uint32_t *)stream->picture.data;
    memset(words, 0, mask_bytes(mask));
    for (int y = 0; pixels && y < mask->height; y++)
        for (int x = 0; x < mask->width; x++)
            words[y * mask->stride_words + x / 32] |= (uint32_t)(*pixels++ != 0) << x % 32;
    stream_copy(stream, mask->words, words, mask_bytes(mask));
    return stream_wait(stream);
}
