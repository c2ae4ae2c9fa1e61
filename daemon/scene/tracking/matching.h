/* The assignment problem, by the Hungarian method with shortest augmenting paths. */
#pragma once

#include "daemon/scene/tracking/frame.h"

/* Gives each column at most one row, and each row at most one column, so that the sum of their
 * gains is greatest. `gains` has tight rows. A column that gains nothing gets NOTHING.
 * At most MAX_TRACKS rows and MAX_DETECTIONS columns. */
void match_best(const float *gains, int rows, int columns, int *row_of_column);
