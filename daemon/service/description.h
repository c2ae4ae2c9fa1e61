/* Settings in words, for the audit log: an object of sections, each an object of values as they
 * would be typed. A secret stands there as a digest, which never leaves memory.
 * Each function returns a new reference, or NULL without memory. */
#pragma once

#include "api/http/token_file.h"
#include "api/json/values.h"
#include "config/load.h"

json_t *describe_main_file(const struct config *config);
json_t *describe_camera(const struct camera_settings *settings);
json_t *describe_tokens(const struct token_list *tokens);

/* Without the digests, against which a password could be guessed. */
json_t *description_for_disk(json_t *sections);

/* Whether two versions of a section differ, of which one may be NULL. If so, gives the values that
 * do, with "(hidden)" for a secret, and NULL for the version that is missing. */
bool description_compare(json_t *old, json_t *new, json_t **before, json_t **after);
