#include "daemon/ingest/input/nal.h"

#include <string.h>

int nal_size_bytes(const AVCodecParameters *format)
{
    int at = format->codec_id == AV_CODEC_ID_H264 ? 4 : 21;
    return format->extradata_size > at && format->extradata[0] ? 1 + (format->extradata[at] & 3)
                                                               : 0;
}

const uint8_t *nal_next_unit(const uint8_t **rest, const uint8_t *end, int size_bytes)
{
    const uint8_t *prefix = size_bytes ? *rest : memmem(*rest, (size_t)(end - *rest), "\0\0\1", 3);
    int prefix_bytes = size_bytes ? size_bytes : 3;
    if (!prefix || end - prefix < prefix_bytes + 2)
        return NULL;
    const uint8_t *unit = prefix + prefix_bytes;
    ptrdiff_t size = 0;
    for (int i = 0; i < size_bytes; i++)
        size = size << 8 | prefix[i];
    *rest = size < end - unit ? unit + size : end;
    return unit;
}

unsigned nal_read_bits(struct nal_bits *bits, int count)
{
    unsigned value = 0;
    while (count-- > 0) {
        while (!bits->left && !(bits->broken |= bits->next == bits->end)) {
            bits->recent_bytes = bits->recent_bytes << 8 | *bits->next++;
            bool is_escape = (bits->recent_bytes & 0xffffff) == 3;
            bits->left = is_escape ? 0 : 8;
        }
        value = value << 1 | (bits->broken ? 0 : bits->recent_bytes >> --bits->left & 1);
    }
    return value;
}
