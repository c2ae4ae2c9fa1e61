#include "daemon/service/health.h"

#include "daemon/log.h"

#include <stddef.h>

static const double STUCK_AFTER_S = 60;

bool health_update(struct health *health, const char *camera, double progress_s, double now_s)
{
    health->progress_s = progress_s;
    bool healthy = health_check(health, now_s, NULL);
    if (!healthy && !health->logged)
        log_error("%s: its analysis has been stuck for %.0f s", camera, STUCK_AFTER_S);
    health->logged = !healthy;
    return healthy;
}

bool health_check(const struct health *health, double now_s, struct error *error)
{
    double progress_s = health->progress_s;
    return progress_s == 0 || now_s <= progress_s + STUCK_AFTER_S ||
           error_set(error, ERROR_UNAVAILABLE, "vigil has been stuck for %.0f s; restart it",
                     now_s - progress_s);
}
