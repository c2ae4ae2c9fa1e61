#include "gpu/motion/cells.h"

_Static_assert(VISION_MAX_SIDE / VISION_MAX_CELLS <= 32, "a cell's row lies in one word of a mask");

struct vision_cells cells_shape(int width, int height)
{
    int side = 2;
    while (width > side * VISION_MAX_CELLS || height > side * VISION_MAX_CELLS)
        side *= 2;
    return (struct vision_cells){
        .width = DIVIDE_UP(width, side), .height = DIVIDE_UP(height, side), .side = side};
}
