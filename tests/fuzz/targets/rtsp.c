/* The whole RTSP client, over a wire that plays the input. The first byte is the size of a read. */
#include "daemon/ingest/input/rtsp/wire.h"
#include "tests/fuzz/camera.h"
#include "tests/support/wrap.h"

static struct span unsent;
static size_t read_bytes;

WRAP(int, wire_open, struct wire *wire, struct network_input *input)
{
    wire->input = input;
    return 0;
}

WRAP(int, wire_read, struct wire *wire, uint8_t *out, int size, double spacing_s)
{
    (void)wire, (void)spacing_s;
    REQUIRE(size > 0);
    size_t count = FFMIN3(span_length(unsent), read_bytes, (size_t)size);
    memcpy(out, unsent.start, count);
    unsent.start += count;
    return count ? (int)count : AVERROR_EOF;
}

/* Whatever the camera had us repeat, it is one message. */
WRAP(int, wire_write, struct wire *wire, const char *bytes, size_t size)
{
    (void)wire;
    REQUIRE(size > 4 && memmem(bytes, size, "\r\n\r\n", 4) == bytes + size - 4);
    return 0;
}

void fuzz_one(char *text, size_t size)
{
    if (size == 0)
        return;
    read_bytes = 1 + (uint8_t)text[0];
    unsent = (struct span){text + 1, text + size};
    watch_camera("rtsp://127.0.0.1/live");
}
