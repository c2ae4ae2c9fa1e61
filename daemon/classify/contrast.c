#include "daemon/classify/contrast.h"

#include <libavutil/common.h>

enum {
    TILES = 3, /* on each side: one is about the size of what a look is aimed at */
    LEVELS = 256,
    STEEPEST = 3, /* times a flat histogram, at which it is clipped; more brings out the noise */
};

/* What each level becomes in the tile at `column` and `row`. Neighbours share a pixel where they
 * must, so that none is empty. */
static void make_curve(const uint8_t *plane, int width, int height, int column, int row,
                       float curve[LEVELS])
{
    int left = column * width / TILES, right = FFMAX((column + 1) * width / TILES, left + 1);
    int top = row * height / TILES, bottom = FFMAX((row + 1) * height / TILES, top + 1);
    int counts[LEVELS] = {0};
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            counts[plane[y * width + x]]++;
    float flat = (float)((right - left) * (bottom - top)) / LEVELS, sum = 0;
    for (int level = 0; level < LEVELS; level++)
        curve[level] = sum += FFMIN((float)counts[level] / flat, STEEPEST);
    /* What was clipped is spread over all levels. */
    float spread = 1 - sum / LEVELS;
    for (int level = 0; level < LEVELS; level++)
        curve[level] = (curve[level] + spread * (float)(level + 1)) * (LEVELS - 1) / LEVELS;
}

/* Returns the tile whose centre comes before a pixel, and gives the share of the next one. */
static int tile_before(int pixel, int side, float *share)
{
    float place = av_clipf(((float)pixel + 0.5F) * TILES / (float)side - 0.5F, 0, TILES - 1);
    int tile = FFMIN((int)place, TILES - 2);
    *share = place - (float)tile;
    return tile;
}

static float mix(float a, float b, float share)
{
    return a + (b - a) * share;
}

void contrast_equalise(uint8_t *plane, int width, int height)
{
    float curves[TILES][TILES][LEVELS];
    for (int row = 0; row < TILES; row++)
        for (int column = 0; column < TILES; column++)
            make_curve(plane, width, height, column, row, curves[row][column]);
    for (int y = 0; y < height; y++) {
        float down, across;
        int row = tile_before(y, height, &down);
        for (int x = 0; x < width; x++, plane++) {
            int column = tile_before(x, width, &across), level = *plane;
            float upper = mix(curves[row][column][level], curves[row][column + 1][level], across);
            float lower =
                mix(curves[row + 1][column][level], curves[row + 1][column + 1][level], across);
            *plane = (uint8_t)(mix(upper, lower, down) + 0.5F);
        }
    }
}
