#include "daemon/ingest/input/jpeg.h"

#include <libavutil/intreadwrite.h>

#include <string.h>

enum {
    FIRST_FRAME_HEADER = 0xc0,
    LAST_FRAME_HEADER = 0xc3,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE = 0xd9,
    FILL = 0xff,
};

static bool find_start(struct jpeg_search *search, const uint8_t *bytes, size_t size)
{
    const uint8_t *start =
        memmem(bytes + search->position, size - search->position, "\xff\xd8\xff", 3);
    if (start)
        *search = (struct jpeg_search){true, (size_t)(start - bytes), (size_t)(start - bytes) + 2};
    else if (size >= 2)
        search->position = size - 2;
    return search->begun;
}

/* The next one that has a segment or bounds a picture, or NULL. Segments are skipped whole, as one
 * may hold a thumbnail with markers of its own. */
static const uint8_t *next_marker(struct jpeg_search *search, const uint8_t *bytes, size_t size)
{
    while (search->position < size) {
        const uint8_t *marker = memchr(bytes + search->position, FILL, size - search->position);
        search->position = marker ? (size_t)(marker - bytes) : size;
        size_t left = size - search->position;
        if (left < 2)
            return NULL;
        if (marker[1] == START_OF_IMAGE || marker[1] == END_OF_IMAGE)
            return marker;
        if (marker[1] < FIRST_FRAME_HEADER || marker[1] == FILL ||
            (marker[1] >= FIRST_RESTART && marker[1] < START_OF_IMAGE)) {
            search->position++;
            continue;
        }
        if (left < 4)
            return NULL;
        search->position += 2 + AV_RB16(marker + 2);
        return marker;
    }
    return NULL;
}

size_t jpeg_find_end(struct jpeg_search *search, const uint8_t *bytes, size_t size)
{
    if (!search->begun && !find_start(search, bytes, size))
        return 0;
    for (const uint8_t *marker; (marker = next_marker(search, bytes, size));)
        if (marker[1] == START_OF_IMAGE || marker[1] == END_OF_IMAGE)
            return search->position + (marker[1] == END_OF_IMAGE ? 2 : 0);
    return 0;
}

void jpeg_read_size(const uint8_t *bytes, size_t size, int *width, int *height)
{
    struct jpeg_search search = {0};
    if (!find_start(&search, bytes, size))
        return;
    const uint8_t *marker;
    do
        marker = next_marker(&search, bytes, size);
    while (marker && marker[1] > LAST_FRAME_HEADER && marker[1] != START_OF_IMAGE &&
           marker[1] != END_OF_IMAGE);
    if (marker && marker[1] <= LAST_FRAME_HEADER && bytes + size - marker >= 9) {
        *height = AV_RB16(marker + 5);
        *width = AV_RB16(marker + 7);
    }
}
