/* A coded picture, read as JPEG and as NAL units. */
#include "daemon/ingest/input/annex_b.h"
#include "daemon/ingest/input/jpeg.h"
#include "tests/fuzz/fuzz.h"

/* Where a picture ends does not depend on the pieces in which it arrives. */
static void read_jpeg(const uint8_t *bytes, size_t size)
{
    struct jpeg_search at_once = {0}, in_pieces = {0};
    size_t end = jpeg_find_end(&at_once, bytes, size), same_end = 0;
    for (size_t known = 0; known <= size && !same_end; known++)
        same_end = jpeg_find_end(&in_pieces, bytes, known);
    REQUIRE(end == same_end && end <= size);
    REQUIRE(!end || (at_once.start < end && at_once.start == in_pieces.start));
    int width = 0, height = 0;
    jpeg_read_size(bytes, size, &width, &height);
    REQUIRE(at_once.begun || width + height == 0);
}

void fuzz_one(char *text, size_t size)
{
    uint8_t *bytes = exact_copy(text, size);
    read_jpeg(bytes, size);
    bool had_empty = annex_b_has_empty_unit(bytes, size);
    size_t kept = annex_b_remove_empty_units(bytes, size);
    REQUIRE(kept <= size && had_empty == (kept < size));
    REQUIRE(!annex_b_has_empty_unit(bytes, kept));
    free(bytes);
}
