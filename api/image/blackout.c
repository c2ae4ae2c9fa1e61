#include "api/image/blackout.h"

#include <stdlib.h>
#include <string.h>

/* `pixel` is what a hidden one holds. */
static bool black_out_plane(struct image *image, int plane, const void *pixel,
                            const struct rule *rule, struct error *error)
{
    int columns = plane ? (image->width + 1) / 2 : image->width, rows = image_rows(image, plane);
    size_t pixel_bytes = image_row_bytes(image, plane) / columns;
    uint8_t *covered = calloc(columns, rows);
    if (!covered)
        return error_no_memory(error);
    polygon_cover(&rule->shape, covered, columns, rows);
    for (size_t i = 0; i < (size_t)columns * rows; i++)
        if (covered[i])
            memcpy(image->planes[plane] + i * pixel_bytes, pixel, pixel_bytes);
    free(covered);
    return true;
}

bool blackout_draw(struct image *image, const struct rule *rules, int rule_count, float hidden_flow,
                   struct error *error)
{
    static const uint8_t black[3] = {0}, neutral = 128;
    const float vector[2] = {hidden_flow, hidden_flow};
    const void *first = image->format == IMAGE_FLOW ? (const void *)vector : black;
    bool ok = true;
    for (int i = 0; i < rule_count; i++)
        for (int plane = 0; ok && rules[i].kind == RULE_PRIVACY && plane < image_plane_count(image);
             plane++)
            ok = black_out_plane(image, plane, plane ? &neutral : first, &rules[i], error);
    return ok;
}
