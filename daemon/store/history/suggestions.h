/* Finds the places that incidents marked false have in common. */
#pragma once

#include "daemon/store/state.h"

/* As history_service.suggestions. */
bool suggestions_find(struct sql *sql, const struct camera_period *period, struct suggestion *out,
                      int capacity, int *count, struct error *error);
