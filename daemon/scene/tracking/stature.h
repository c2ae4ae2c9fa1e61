/* How tall a person is at each row of the picture, learned from those who walk alone. On level
 * ground, height grows in a straight line with the row of the feet. */
#pragma once

#include "base/geometry.h"

/* Fading sums for a least-squares line. All zero is a valid start. */
struct stature {
    double weight, row, height, row_row, row_height, height_height, aspect;
};

void stature_learn(struct stature *stature, struct box person, float elapsed_s);

/* The box of a typical person who stands on `foot`. False while too few have been seen, or when
 * their heights follow no line. */
bool stature_expect(const struct stature *stature, struct point foot, struct box *person);
