/* The HTTP server with small limits, in front of cameras that misbehave on demand.
 *
 * usage: driver_api_server TOKEN_FOLDER PORT EXTRA_CAMERAS
 *
 *   frozen   always shows frame 1
 *   stuck    gives no picture until the server stops
 *   odd      reports NaN, markup and bytes that are not UTF-8
 *   camNNN   ordinary ones at 50 frames a second */
#include "api/server.h"
#include "base/clock.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WIDTH = 321,
    HEIGHT = 181,
    SPECIAL_CAMERAS = 3
};

static int extra_cameras;
static atomic_bool stopping;
static atomic_int stuck_calls;

static void status(void *context, struct daemon_status *out)
{
    (void)context;
    *out = (struct daemon_status){.backend = "cuda", .gpu_count = 1, .target_count = 1};
    out->gpus[0] = (struct gpu_status){"A GPU", 80e9, 60e9, 3, 2, 0.25f};
    out->targets[0] = (struct target_status){"stuck", .waiting = stuck_calls};
}

static bool health(void *context, struct error *error)
{
    (void)context, (void)error;
    return true;
}

static bool camera(void *context, const char *name, struct camera_status *out, struct error *error)
{
    (void)context, (void)error;
    *out = (struct camera_status){.state = CAMERA_ONLINE,
                                  .width = WIDTH,
                                  .height = HEIGHT,
                                  .fps = 50,
                                  .backend = "cuda",
                                  .decoder = "nvdec"};
    snprintf(out->name, sizeof out->name, "%s", name);
    snprintf(out->display_name, sizeof out->display_name, "%s", name);
    if (strcmp(name, "odd") == 0) {
        out->fps = NAN;
        snprintf(out->config_error, sizeof out->config_error,
                 "<img src=x onerror=alert(1)> caf\xc3\xa9 \xff\xed\xa0\x80 \xc3");
    }
    return true;
}

static bool list_cameras(void *context, struct camera_status **out, int *count, struct error *error)
{
    static const char *const special[SPECIAL_CAMERAS] = {"frozen", "odd", "stuck"};
    *count = extra_cameras + SPECIAL_CAMERAS;
    *out = calloc(*count, sizeof **out);
    for (int i = 0; i < *count; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "cam%03d", i);
        camera(context, i < extra_cameras ? name : special[i - extra_cameras], *out + i, error);
    }
    return true;
}

static void place(void *context, const char *name, struct camera_place *out)
{
    (void)context, (void)name, (void)out;
}

static bool list_places(void *context, struct camera_place **out, int *count, struct error *error)
{
    (void)context, (void)out, (void)count, (void)error;
    return true;
}

static const struct tracks *acquire_tracks(void *context, const char *name, struct error *error)
{
    (void)context, (void)error;
    static const struct tracked_object odd = {.id = 1, .box = {0.1f, NAN, INFINITY, -1e30f}};
    struct tracks *tracks = malloc(sizeof *tracks);
    uint64_t frame = strcmp(name, "frozen") == 0 ? 1 : clock_monotonic_s() * 50;
    *tracks = (struct tracks){.frame = frame,
                              .time = frame / 50.0,
                              .width = WIDTH,
                              .height = HEIGHT,
                              .objects = &odd,
                              .object_count = strcmp(name, "odd") == 0};
    snprintf(tracks->camera, sizeof tracks->camera, "%s", name);
    return tracks;
}

static void release_tracks(void *context, const struct tracks *tracks)
{
    (void)context;
    free((void *)tracks);
}

static bool list_rules(void *context, const char *name, struct rule **out, int *count,
                       struct error *error)
{
    (void)context, (void)name, (void)out, (void)count, (void)error;
    return true;
}

static bool camera_file(void *context, const char *name, char path[CONFIG_PATH_SIZE],
                        struct error *error)
{
    (void)context, (void)path;
    return error_set(error, ERROR_CONFLICT, "%s has no file", name);
}

static bool read_view(void *context, const char *name, const struct view_request *request,
                      struct camera_view *out, struct error *error)
{
    if (strcmp(name, "stuck") == 0) {
        stuck_calls++;
        while (!stopping)
            usleep(20000);
    }
    if (request->kind != VIEW_FRAME && request->kind != VIEW_BACKGROUND)
        return error_set(error, ERROR_NOT_FOUND, "the stand-in has no such view");
    if (!image_create(&out->image, IMAGE_YUV420, request->width, request->height, error))
        return false;
    /* Noise makes large files, which fill a socket's buffers soon. */
    for (int plane = 0; plane < 3; plane++)
        for (unsigned i = image_row_bytes(&out->image, plane) * image_rows(&out->image, plane);
             i--;)
            out->image.planes[plane][i] = plane ? 128 : i * i * 2654435761u >> 24;
    out->tracks = acquire_tracks(context, name, error);
    return true;
}

static void storage_status(void *context, struct storage_status *out)
{
    (void)context, (void)out;
}

static bool list_events(void *context, const struct event_query *query, struct event *out,
                        int *count, struct error *error)
{
    (void)context, (void)query, (void)out, (void)count, (void)error;
    return true;
}

static void watch(void *context, const char *name)
{
    (void)context, (void)name;
}

static void begin_edit(void *context, const struct actor *actor, const char *camera,
                       const char *rule)
{
    (void)context, (void)actor, (void)camera, (void)rule;
}

static void end_edit(void *context)
{
    (void)context;
}

static int64_t log_end(void *context)
{
    (void)context;
    return 0;
}

static bool read_log(void *context, int64_t after, double wait_s, struct log_entry *out,
                     int capacity, int *count, struct error *error)
{
    (void)context, (void)after, (void)out, (void)capacity, (void)count, (void)error;
    usleep(wait_s * 1e6);
    return true;
}

// NOLINTBEGIN(misc-unused-parameters): these only fill the tables
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* What the stand-in does not have. */
#define ABSENT(name, ...)                                                       \
    static bool name(void *context, __VA_ARGS__, struct error *error)           \
    {                                                                           \
        return error_set(error, ERROR_NOT_FOUND, "the stand-in has no " #name); \
    }

ABSENT(segment, const char *name, const struct segment_request *request, struct segment_result *out)
ABSENT(read_recorded, const char *name, double time, int max_width, struct image *out)
ABSENT(preview, const struct rule *rule, struct preview *out)
ABSENT(set_mode, enum arming_mode mode, const struct actor *actor)
ABSENT(reset, const char *name)
ABSENT(event, int64_t id, struct event *out)
ABSENT(paths, int64_t id, struct object_path **out, int *count)
ABSENT(snapshot, int64_t id, uint8_t **bytes, size_t *size)
ABSENT(open_clip, int64_t id, int max_frames, struct clip *out)
ABSENT(open_export, const struct camera_period *period, int max_frames, struct clip *out)
ABSENT(list_incidents, const struct incident_query *query, struct incident *out, int *count)
ABSENT(incident, int64_t id, struct incident *out)
ABSENT(incident_parts, int64_t id, struct incident_parts *parts)
ABSENT(summarize_events, const struct event_query *query, struct summary *out)
ABSENT(summarize_incidents, const struct incident_query *query, struct summary *out)
ABSENT(rejections, const struct camera_period *period, struct rejection_record *out, int capacity,
       int *count, double *kept_since)
ABSENT(suggestions, const struct camera_period *period, struct suggestion *out, int capacity,
       int *count)
ABSENT(change_incidents, const struct incident_change *change,
       const struct incident_version *incidents, int count)
ABSENT(delete_incident, int64_t id)
ABSENT(counts, const struct count_query *query, count_visitor *visit, void *state)
ABSENT(heat, const char *name, double since, double until, struct heat_grid *out)
ABSENT(read_audit, const struct audit_query *query, audit_visitor *visit, void *state)

static enum arming_mode mode(void *context)
{
    return 0;
}

static bool reload(void *context, struct error *error)
{
    return true;
}

static void write_audit(void *context, const struct audit_entry *entry)
{
}

static void await_audit(void *context)
{
}

#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    extra_cameras = atoi(arguments[3]);
    struct server_params params = {
        .http = &(struct http_settings){.listen = {"127.0.0.1", atoi(arguments[2])}},
        .token_directory = arguments[1],
        .cameras = {.status = status,
                    .health = health,
                    .list_cameras = list_cameras,
                    .camera = camera,
                    .place = place,
                    .list_places = list_places,
                    .begin_edit = begin_edit,
                    .end_edit = end_edit,
                    .acquire_tracks = acquire_tracks,
                    .release_tracks = release_tracks,
                    .watch = watch,
                    .list_rules = list_rules,
                    .camera_file = camera_file,
                    .read_view = read_view,
                    .mode = mode,
                    .reload = reload,
                    .segment = segment,
                    .read_recorded = read_recorded,
                    .preview = preview,
                    .set_mode = set_mode,
                    .reset = reset},
        .history = {.status = storage_status,
                    .list_events = list_events,
                    .log_end = log_end,
                    .read_log = read_log,
                    .write_audit = write_audit,
                    .await_audit = await_audit,
                    .open_incident_clip = open_clip,
                    .event = event,
                    .paths = paths,
                    .snapshot = snapshot,
                    .open_clip = open_clip,
                    .open_export = open_export,
                    .list_incidents = list_incidents,
                    .incident = incident,
                    .incident_parts = incident_parts,
                    .summarize_events = summarize_events,
                    .summarize_incidents = summarize_incidents,
                    .rejections = rejections,
                    .suggestions = suggestions,
                    .change_incidents = change_incidents,
                    .delete_incident = delete_incident,
                    .counts = counts,
                    .heat = heat,
                    .read_audit = read_audit},
        .limits = {.connections = 24, .streams = 4, .wait_s = 2, .heartbeat_s = 0.3},
    };
    struct error error;
    struct server *server = server_start(&params, &error);
    puts(server ? server_url(server) : error.message);
    fflush(stdout);
    if (!server)
        return 1;
    sigwait(&stop, &(int){0});
    stopping = true;
    server_stop(server);
    return 0;
}
