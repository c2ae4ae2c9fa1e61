/* Which cameras a request may learn of, and which of them it chose. */
#pragma once

#include "api/http/request.h"

/* Whether the camera is within the caller's limit. It need not exist. */
bool request_sees(const struct request *request, const char *camera);

/* Whether a list from parse_cameras() takes the camera, with the tags that it has now. */
bool scope_takes(const struct camera_service *cameras, const char *list, const char *camera);

/* The `camera` parameter as such a list. */
bool scope_parse_choice(const struct request *request, char out[CAMERA_LIST_SIZE],
                        struct error *error);

/* Before the route answers: holds the request to the route's rule, and sets request->chosen. What
 * lies outside a limit fails exactly as what does not exist. */
bool scope_enter(struct request *request, struct error *error);

/* For a report, whose totals would look right without a misspelt tag's cameras: fails if a tag in
 * the `camera` parameter chose none. */
bool scope_check_tags(const struct request *request, struct error *error);

/* After the route answered: a header for each shard in `elsewhere`, which CSV and streams lack. */
void scope_name_shards(struct request *request);

/* After the route failed: says so if the cause is that the camera is unknown, or on another shard.
 */
void scope_explain(const struct request *request, struct error *error);
