/* Tries a rule on a camera's stored paths, with the code that judges live frames. */
#pragma once

#include "base/preview.h"
#include "daemon/store/store.h"

/* As camera_service.preview. `settings` are the camera's, and are changed. `aspect` is its
 * picture's width over its height. */
bool preview_run(struct store *store, struct camera_settings *settings, float aspect,
                 const struct rule *rule, struct preview *preview, struct error *error);
