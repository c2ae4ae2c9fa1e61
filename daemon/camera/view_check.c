#include "daemon/camera/view_check.h"

#include "base/clock.h"

#include <math.h>

static const double SHORTEST_PAUSE_S = 0.5, LONGEST_PAUSE_S = 30;
static const double DEADLINE_S = 3.5;
/* One may be down to somebody who passes close by. */
static const int TELLING_FAILURES = 3;

bool view_check_is_due(struct view_check *check, struct snapshot_client *client)
{
    if (recorder_is_approved(client->recorder))
        return false;
    double now_s = clock_monotonic_s();
    double pause_s = fmin(ldexp(SHORTEST_PAUSE_S, check->failures), LONGEST_PAUSE_S);
    return now_s >= check->asked_s + pause_s &&
           snapshot_pool_can_spare(client, now_s, now_s + DEADLINE_S);
}

static void note_result(void *context, const struct snapshot_search *found)
{
    struct view_check *check = context;
    check->failures = found ? 0 : check->failures + 1;
}

void view_check_begin(struct view_check *check, struct snapshot_client *client,
                      struct encoded picture, double moment_s)
{
    check->asked_s = clock_monotonic_s();
    /* In a busy scene, the lag between the streams must be found first. */
    struct snapshot_order order = {.moment_s = moment_s,
                                   .snapshot = picture,
                                   .checks_view = true,
                                   .is_quick = check->failures % 2 == 0};
    snapshot_pool_ask(client, &order, check->asked_s + DEADLINE_S, note_result, check);
}

const char *view_check_objection(const struct view_check *check)
{
    return check->failures < TELLING_FAILURES
               ? NULL
               : "its picture does not match that of url, so the privacy areas cannot be placed in "
                 "it; give both streams the same view, or set aspect if url is squeezed";
}
