/* What only the history has: incidents, paths and the times that a clip shows. As in records.h,
 * each function returns a new reference, or NULL without memory. */
#pragma once

#include "api/json/records.h"
#include "base/history.h"

json_t *incident_json(const struct incident *incident);
json_t *paths_json(const struct object_path *paths, int count);
json_t *spans_json(const struct clip *clip);

/* Gives the `moment` of an event's or an incident's document its place in the clip. */
void moment_json_place(json_t *document, const struct clip *clip);
