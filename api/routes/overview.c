#include "api/routes/overview.h"

#include <stdio.h>

/* Says why a camera has one kind of trouble, or returns NULL. */
typedef const char *camera_trouble(const struct camera_status *camera);

static const char *unanalysed(const struct camera_status *camera)
{
    return camera->cannot_analyze ? camera->error : NULL;
}

/* The error outlasts the state `offline` while the camera is tried again. */
static const char *offline(const struct camera_status *camera)
{
    bool missing = camera->state != CAMERA_ONLINE && camera->state != CAMERA_DISABLED;
    return missing && camera->error[0] && !camera->cannot_analyze ? camera->error : NULL;
}

static const char *without_record_url(const struct camera_status *camera)
{
    bool falls_back = camera->state == CAMERA_ONLINE && !camera->record.in_use;
    return falls_back && camera->record.error[0] ? camera->record.error : NULL;
}

static const char *misconfigured(const struct camera_status *camera)
{
    return camera->config_error[0] ? camera->config_error : NULL;
}

/* One problem for all the cameras that have it, with the first as an example. */
static void note_cameras(struct overview *overview, camera_trouble *trouble, const char *summary)
{
    const struct camera_status *example = NULL;
    int count = 0;
    for (int i = overview->camera_count - 1; i >= 0; i--) {
        if (trouble(&overview->cameras[i])) {
            example = &overview->cameras[i];
            count++;
        }
    }
    struct daemon_status *daemon = &overview->daemon;
    if (example && daemon->problem_count < STATUS_MAX_PROBLEMS)
        snprintf(daemon->problems[daemon->problem_count++], STATUS_TEXT_SIZE,
                 "%s %d of its cameras; %s: %s", summary, count, example->name, trouble(example));
}

static void note_sharing_cameras(struct overview *overview)
{
    int count = 0;
    for (int i = 0; i < overview->camera_count; i++)
        count += overview->cameras[i].sleep.state == WAKEFULNESS_SHARING;
    struct daemon_status *daemon = &overview->daemon;
    if (count > 0 && daemon->problem_count < STATUS_MAX_PROBLEMS)
        snprintf(daemon->problems[daemon->problem_count++], STATUS_TEXT_SIZE,
                 "more cameras are awake than this machine can carry, so %d of them take turns; "
                 "their events come late, and frames may be dropped",
                 count);
}

static void keep_chosen(struct overview *overview, const struct camera_set *chosen)
{
    int kept = 0;
    for (int i = 0; i < overview->camera_count; i++)
        if (camera_set_has(chosen, overview->cameras[i].name))
            overview->cameras[kept++] = overview->cameras[i];
    overview->camera_count = kept;
    overview->daemon.problem_count = 0;
    overview->storage = (struct storage_status){0};
}

bool overview_read(const struct request *request, struct overview *out, struct error *error)
{
    *out = (struct overview){.whole = !request->chosen};
    request->cameras->status(request->cameras->context, &out->daemon);
    request->history->status(request->history->context, &out->storage);
    if (!request->cameras->list_cameras(request->cameras->context, &out->cameras,
                                        &out->camera_count, error))
        return false;
    if (!out->whole)
        keep_chosen(out, request->chosen);
    note_cameras(out, unanalysed, "this machine fails to analyse");
    note_cameras(out, offline, "this machine gets no video from");
    note_cameras(out, without_record_url, "record_url fails, so clips come from url, for");
    note_cameras(out, misconfigured, "this machine refuses the file of");
    note_sharing_cameras(out);
    out->degraded = out->daemon.problem_count || *out->storage.problem;
    return true;
}
