/* Heat maps: for each cell of a grid, the seconds that objects' boxes covered it.
 * They are added up from the trails. A busy hour is added up once, after its end, and kept. */
#pragma once

#include "daemon/store/state.h"

/* As history_service.heat; the caller frees out->cells after a failure too. */
bool heat_read(struct sql *sql, const char *camera, double since, double until,
               struct heat_grid *out, struct error *error);

/* Adds up a few finished hours; true when it did any. Writer thread, inside a transaction. */
bool heat_sum_hours(struct store *store);
