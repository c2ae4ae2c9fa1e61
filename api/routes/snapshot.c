/* An event's picture. */
#include "api/image/snapshot.h"

#include "api/image/overlay.h"
#include "api/routes/render.h"
#include "api/routes/routes.h"
#include "base/clock.h"

#include <stdlib.h>

bool reply_event_snapshot(struct request *request, int64_t event, struct error *error)
{
    const struct request_target *target = &request->target;
    struct variant variant;
    if (!render_parse(request, PRODUCT_SNAPSHOT, &variant, error))
        return false;
    struct snapshot_style style = {
        .without_boxes = target_value(target, "overlay") && !(variant.layers & OVERLAY_OBJECTS),
        .max_width = target_value(target, "width") ? variant.width : 0,
    };
    struct encoded file = {0};
    if (!request->history->snapshot(request->history->context, event, &file.bytes, &file.size,
                                    error))
        return false;
    struct semaphore *encoders = &request->server->semaphores[SEMAPHORE_ENCODE];
    if (!semaphore_acquire(encoders, clock_monotonic_s() + REQUEST_DEADLINE_S, error)) {
        free(file.bytes);
        return false;
    }
    bool made = snapshot_present(&file, style, error);
    semaphore_release(encoders);
    return made && reply_bytes(request, "image/jpeg", file.bytes, file.size, error);
}

bool get_event_snapshot(struct request *request, struct error *error)
{
    return reply_event_snapshot(request, request->event_id, error);
}
