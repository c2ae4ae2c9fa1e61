/* Brings out what is dim or washed out in a crop. */
#pragma once

#include <stdint.h>

/* Contrast-limited adaptive histogram equalisation (CLAHE) of a tight plane, in place. */
void contrast_equalise(uint8_t *plane, int width, int height);
