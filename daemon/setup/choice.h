/* Which of a camera's streams to use, and which of their settings hurt. */
#pragma once

#include "base/text.h"
#include "daemon/ingest/probe.h"
#include "daemon/onvif/replies.h"

struct stream_choice {
    const struct onvif_profile *analysed; /* NULL when the channel has no video */
    const struct onvif_profile *recorded; /* NULL unless one is larger */
};

struct stream_choice choose_streams(const struct onvif_profiles *profiles, int channel);

/* Appends a line that starts with `prefix` for each setting. `recorded` may be NULL. */
void warn_of_settings(const struct probe_result *analysed, const struct probe_result *recorded,
                      const char *prefix, AVBPrint *out);
