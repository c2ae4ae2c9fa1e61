#include "daemon/ingest/probe.h"

#include "base/clock.h"
#include "daemon/ingest/source.h"

#include <stdlib.h>

static const double SAMPLE_S = 1;

static bool watch(struct source *source, struct probe_result *out, struct error *error)
{
    double first_frame_s = 0;
    for (;;) {
        struct video_frame *frame = source_next(source, clock_monotonic_s() + 0.05);
        if (frame && !first_frame_s)
            first_frame_s = clock_monotonic_s();
        video_frame_free(frame);
        struct source_status status;
        source_status(source, &status);
        if (status.error[0])
            return error_set(error, ERROR_UNAVAILABLE, "%s", status.error);
        if (first_frame_s && clock_monotonic_s() - first_frame_s >= SAMPLE_S && status.fps > 0) {
            *out = (struct probe_result){status.codec, status.width, status.height, status.fps};
            return true;
        }
    }
}

bool probe_camera(const struct camera_settings *settings, struct probe_result *out,
                  struct error *error)
{
    struct camera_settings *in_software = malloc(sizeof *in_software);
    if (!in_software)
        return error_no_memory(error);
    *in_software = *settings;
    in_software->decoder = DECODER_SOFTWARE;
    struct source *source =
        source_start(&(struct source_params){.settings = in_software, .quiet = true}, error);
    free(in_software);
    bool working = source && watch(source, out, error);
    source_destroy(source);
    return working;
}
