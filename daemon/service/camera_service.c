#include "daemon/service/camera_service.h"

#include "base/clock.h"
#include "daemon/camera/frame_picture.h"
#include "daemon/camera/result.h"
#include "daemon/camera/statistics.h"
#include "daemon/ingest/decode/framer.h"
#include "daemon/ingest/decode/nvdec_budget.h"
#include "daemon/machine.h"
#include "daemon/service/flow_view.h"
#include "daemon/service/reload.h"
#include "daemon/service/selection.h"
#include "daemon/store/preview/preview.h"
#include "daemon/store/video/recorded_frame.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct supervisor *supervisor_of(void *context)
{
    return ((struct daemon *)context)->supervisor;
}

static void add_problem(struct daemon_status *status, const char *text)
{
    if (text[0] && status->problem_count < STATUS_MAX_PROBLEMS)
        snprintf(status->problems[status->problem_count++], STATUS_TEXT_SIZE, "%s", text);
}

static void describe_gpus(struct daemon *daemon, struct daemon_status *out)
{
    out->gpu_count = daemon->devices.count;
    for (int i = 0; i < out->gpu_count; i++) {
        struct vision_device_info device;
        vision_device_describe(daemon->devices.list[i], &device);
        snprintf(out->gpus[i].name, sizeof out->gpus[i].name, "%s", device.name);
        out->gpus[i].memory_bytes = device.memory_bytes;
        out->gpus[i].free_bytes = vision_device_free_bytes(daemon->devices.list[i]);
        out->gpus[i].nvdec_load = (float)nvdec_budget_load(nvdec_budget_of(&device));
    }
    struct camera_status *cameras;
    int count;
    if (!supervisor_list(daemon->supervisor, &cameras, &count, NULL))
        return;
    for (int i = 0; i < count; i++) {
        struct gpu_status *gpu = &out->gpus[cameras[i].gpu];
        gpu->cameras += cameras[i].state != CAMERA_DISABLED;
        gpu->nvdec_cameras += cameras[i].state == CAMERA_ONLINE && cameras[i].decoder &&
                              strcmp(cameras[i].decoder, "nvdec") == 0;
    }
    free(cameras);
}

static void status(void *context, struct daemon_status *out)
{
    struct daemon *daemon = context;
    out->uptime_s = clock_monotonic_s() - daemon->started_s;
    out->backend = devices_backend_name(&daemon->devices);
    out->backend_fallback = daemon->devices.fallback_reason[0] != '\0';
    out->shard_index = daemon->launch.shard.index;
    out->shard_count = daemon->launch.shard.count;
    out->mode = store_mode(daemon->store);
    out->cpu_cores = (float)machine_cores();
    out->cpu_load = daemon->load.cpu_load;
    out->dropped_share = daemon->load.dropped_share;
    statistics_read_latencies(&out->latency);
    if (daemon->devices.backend == VISION_CUDA)
        describe_gpus(daemon, out);

    add_problem(out, daemon->devices.fallback_reason);
    classifier_status(daemon->classifier, &out->classifier);
    add_problem(out, out->classifier.problem);
    notifier_status(daemon->notifier, out);
    pthread_mutex_lock(&daemon->problems_lock);
    for (int i = 0; i < PROBLEM_COUNT; i++)
        add_problem(out, daemon->problems[i]);
    pthread_mutex_unlock(&daemon->problems_lock);
}

static bool health(void *context, struct error *error)
{
    return health_check(&((struct daemon *)context)->health, clock_monotonic_s(), error);
}

static bool list_cameras(void *context, struct camera_status **out, int *count, struct error *error)
{
    return supervisor_list(supervisor_of(context), out, count, error);
}

static bool camera(void *context, const char *name, struct camera_status *out, struct error *error)
{
    return supervisor_camera_status(supervisor_of(context), name, out, error);
}

static void place(void *context, const char *name, struct camera_place *out)
{
    roster_place(&((struct daemon *)context)->roster, name, out);
}

static bool list_places(void *context, struct camera_place **out, int *count, struct error *error)
{
    return roster_list(&((struct daemon *)context)->roster, out, count, error);
}

static const struct tracks *acquire_tracks(void *context, const char *name, struct error *error)
{
    struct camera_loan loan;
    if (!supervisor_borrow(supervisor_of(context), name, &loan, error))
        return NULL;
    const struct tracks *result = camera_result(loan.camera, error);
    supervisor_return(supervisor_of(context), &loan);
    return result;
}

static void release_tracks(void *context, const struct tracks *tracks)
{
    (void)context;
    result_release(tracks);
}

static bool list_rules(void *context, const char *name, struct rule **out, int *count,
                       struct error *error)
{
    return supervisor_rules(supervisor_of(context), name, out, count, error);
}

static bool camera_file(void *context, const char *name, char path[CONFIG_PATH_SIZE],
                        struct error *error)
{
    return supervisor_file(supervisor_of(context), name, path, error);
}

static bool check_stereo_camera(void *context, const char *name, struct error *error)
{
    struct camera_status found;
    return camera(context, name, &found, error) &&
           (found.stereo ||
            error_set(error, ERROR_CONFLICT,
                      "camera %s has no disparity map; that needs stereo = side_by_side", name));
}

static bool read_view(void *context, const char *name, const struct view_request *request,
                      struct camera_view *out, struct error *error)
{
    if (request->kind == VIEW_DISPARITY && !check_stereo_camera(context, name, error))
        return false;
    if (request->kind == VIEW_FLOW)
        return flow_view_read(supervisor_of(context), name, request, out, error);
    struct camera_loan loan;
    if (!supervisor_borrow(supervisor_of(context), name, &loan, error))
        return false;
    bool ok = camera_read_view(loan.camera, request, out, error);
    supervisor_return(supervisor_of(context), &loan);
    return ok;
}

static bool segment(void *context, const char *name, const struct segment_request *request,
                    struct segment_result *out, struct error *error)
{
    return selection_make(supervisor_of(context), name, request, out, error);
}

static bool read_recorded(void *context, const char *name, double time, int max_width,
                          struct image *out, struct error *error)
{
    struct video_frame *frame =
        recorded_frame(((struct daemon *)context)->store, name, time, error);
    /* A recording carries its own shape, and its privacy areas are black already. */
    struct framer *framer = frame ? framer_create(NULL, NULL, error) : NULL;
    struct video_frame shown;
    bool read = framer && framer_apply(framer, frame, &shown, error) &&
                (frame_picture(&shown, max_width, out) || error_no_memory(error));
    framer_destroy(framer);
    video_frame_free(frame);
    return read;
}

static bool preview(void *context, const struct rule *rule, struct preview *out,
                    struct error *error)
{
    struct camera_status found = {0};
    struct camera_settings *settings =
        camera(context, out->period.camera, &found, error)
            ? supervisor_settings(supervisor_of(context), out->period.camera, error)
            : NULL;
    /* A camera that has not connected is taken to have the commonest shape. */
    float aspect = found.height ? (float)found.width / (float)found.height : 16.0f / 9;
    bool done = settings &&
                preview_run(((struct daemon *)context)->store, settings, aspect, rule, out, error);
    free(settings);
    return done;
}

static bool tell_camera(void *context, const char *name, void (*tell)(struct camera *camera),
                        struct error *error)
{
    struct camera_loan loan;
    if (!supervisor_borrow(supervisor_of(context), name, &loan, error))
        return false;
    tell(loan.camera);
    supervisor_return(supervisor_of(context), &loan);
    return true;
}

static enum arming_mode mode(void *context)
{
    return store_mode(((struct daemon *)context)->store);
}

static bool set_mode(void *context, enum arming_mode wanted, const struct actor *actor,
                     struct error *error)
{
    static const double SAVE_S = 5;
    struct store *store = ((struct daemon *)context)->store;
    store_set_mode(store, wanted, actor);
    return store_flush(store, clock_monotonic_s() + SAVE_S) ||
           error_set(
               error, ERROR_UNAVAILABLE,
               "the mode is in force, but the disk has not taken it, so a restart may undo it");
}

static bool reset(void *context, const char *name, struct error *error)
{
    struct camera_status found = {0};
    if (!camera(context, name, &found, error))
        return false;
    if (found.last_frame_time)
        return tell_camera(context, name, camera_reset, error);
    camera_no_picture(name, found.state, found.error, error);
    return false;
}

static void watch(void *context, const char *name)
{
    struct error error;
    tell_camera(context, name, camera_watch, &error);
}

static bool reload_on_request(void *context, struct error *error)
{
    return reload(context, RELOAD_ASKED, error);
}

static bool check_alerts_follow(void *context, const char *name, const char *rule,
                                const char *new_name, struct error *error)
{
    struct daemon *daemon = context;
    struct camera_status found;
    if (!camera(context, name, &found, error))
        return false;
    pthread_mutex_lock(&daemon->reloading);
    const char *target =
        daemon->stopping ? NULL : notifier_target_losing(daemon->notifier, &found, rule, new_name);
    bool ok = !target || error_set(error, ERROR_CONFLICT,
                                   "[%s] in vigil.conf alerts on %s by name, and would fall "
                                   "silent; add %s to its rules first",
                                   target, rule, new_name);
    pthread_mutex_unlock(&daemon->reloading);
    return ok;
}

static void apply_edits(void *context)
{
    reload(context, RELOAD_EDITED, NULL);
}

static void set_author(struct daemon *daemon, const struct rule_author *author)
{
    pthread_mutex_lock(&daemon->reloading);
    daemon->edit_log.author = *author;
    pthread_mutex_unlock(&daemon->reloading);
}

static void begin_edit(void *context, const struct actor *actor, const char *camera,
                       const char *rule)
{
    struct daemon *daemon = context;
    struct rule_author author = {.actor = *actor};
    snprintf(author.camera, sizeof author.camera, "%s", camera);
    snprintf(author.rule, sizeof author.rule, "%s", rule);
    pthread_mutex_lock(&daemon->editing);
    reload_catch_up(daemon);
    set_author(daemon, &author);
}

static void end_edit(void *context)
{
    struct daemon *daemon = context;
    set_author(daemon, &(struct rule_author){0});
    pthread_mutex_unlock(&daemon->editing);
}

struct camera_service camera_service_of(struct daemon *daemon)
{
    return (struct camera_service){
        .context = daemon,
        .status = status,
        .mode = mode,
        .health = health,
        .list_cameras = list_cameras,
        .camera = camera,
        .place = place,
        .list_places = list_places,
        .acquire_tracks = acquire_tracks,
        .release_tracks = release_tracks,
        .list_rules = list_rules,
        .camera_file = camera_file,
        .read_view = read_view,
        .segment = segment,
        .read_recorded = read_recorded,
        .preview = preview,
        .watch = watch,
        .set_mode = set_mode,
        .reset = reset,
        .reload = reload_on_request,
        .check_alerts_follow = check_alerts_follow,
        .apply_edits = apply_edits,
        .begin_edit = begin_edit,
        .end_edit = end_edit,
    };
}
