/* The Prometheus text format. Label values are names from a small alphabet, so none is escaped. */
#include "api/routes/overview.h"
#include "api/routes/routes.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct family {
    AVBPrint *out;
    const char *name;
};

static struct family begin(AVBPrint *out, const char *name, const char *help)
{
    const char *ending = strrchr(name, '_');
    av_bprintf(out, "# HELP vigil_%s %s\n# TYPE vigil_%s %s\n", name, help, name,
               ending && strcmp(ending, "_total") == 0 ? "counter" : "gauge");
    return (struct family){out, name};
}

__attribute__((format(printf, 3, 4))) static void sample(struct family family, double value,
                                                         const char *labels, ...)
{
    av_bprintf(family.out, "vigil_%s{", family.name);
    va_list arguments;
    va_start(arguments, labels);
    av_vbprintf(family.out, labels, arguments);
    va_end(arguments);
    av_bprintf(family.out, "} %.15g\n", value);
}

static void single(AVBPrint *out, const char *name, double value, const char *help)
{
    begin(out, name, help);
    av_bprintf(out, "vigil_%s %.15g\n", name, value);
}

static void histogram(AVBPrint *out, const char *name, const struct latency_histogram *latency,
                      const char *help)
{
    av_bprintf(out, "# HELP vigil_%s %s\n# TYPE vigil_%s histogram\n", name, help, name);
    double count = 0;
    for (int i = 0; i < LATENCY_BUCKETS; i++) {
        count += (double)latency->counts[i];
        av_bprintf(out, "vigil_%s_bucket{le=\"%g\"} %.15g\n", name, latency_limits_s[i], count);
    }
    count += (double)latency->counts[LATENCY_BUCKETS];
    av_bprintf(out, "vigil_%s_bucket{le=\"+Inf\"} %.15g\n", name, count);
    av_bprintf(out, "vigil_%s_sum %.15g\nvigil_%s_count %.15g\n", name, latency->sum_s, name,
               count);
}

#define CAMERA_LABEL "camera=\"%s\""

/* `value` is an expression in `camera`. */
#define PER_CAMERA(metric, value, help)                                          \
    do {                                                                         \
        struct family simple = begin(out, "camera_" metric, help);               \
        for (const struct camera_status *camera = first; camera < end; camera++) \
            sample(simple, value, CAMERA_LABEL, camera->name);                   \
    } while (0)

static void write_cameras(AVBPrint *out, const struct camera_status *first,
                          const struct camera_status *end)
{
    PER_CAMERA("up", camera->state == CAMERA_ONLINE, "Whether the camera is online.");
    PER_CAMERA("config_error", *camera->config_error != 0, "Whether its file was refused.");
    PER_CAMERA("fps", camera->fps, "Frames analysed per second.");
    PER_CAMERA("frames_analyzed_total", camera->frames_analyzed, "Frames analysed.");
    PER_CAMERA("frames_dropped_total", camera->frames_dropped, "Frames that were not analysed.");
    PER_CAMERA("frames_damaged_total", camera->frames_damaged, "Frames smeared by packet loss.");
    PER_CAMERA("frames_skipped_total", camera->sleep.frames_skipped, "Frames slept through.");
    PER_CAMERA("asleep", camera->sleep.state == WAKEFULNESS_ASLEEP,
               "Whether only its keyframes are decoded.");
    PER_CAMERA("sharing", camera->sleep.state == WAKEFULNESS_SHARING,
               "Whether it is awake and has to take turns with others.");
    PER_CAMERA("wakes_total", camera->sleep.wakes, "Times it woke from sleep.");
    PER_CAMERA("reconnects_total", camera->reconnects, "Connections after the first.");
    PER_CAMERA("latency_median_seconds", camera->latency_median_s,
               "From packet to result, median.");
    PER_CAMERA("latency_p99_seconds", camera->latency_p99_s,
               "From packet to result, 99th percentile.");
    PER_CAMERA("queued_packets", camera->queued_packets, "Packets that wait for the decoder.");
    PER_CAMERA("motion", camera->motion, "Whether a motion event is open.");
    PER_CAMERA("tamper", camera->tamper != TAMPER_NONE, "Whether a tamper event is open.");
    PER_CAMERA("objects", camera->object_count, "Objects in the newest frame.");

    struct family family =
        begin(out, "camera_state", "1 for the camera's state, 0 for the others.");
    for (const struct camera_status *camera = first; camera < end; camera++)
        for (unsigned state = 0; state < CAMERA_STATE_COUNT; state++)
            sample(family, camera->state == state, CAMERA_LABEL ",state=\"%s\"", camera->name,
                   camera_state_names[state]);
    family = begin(out, "camera_record_up", "Whether clips come from the camera's record_url.");
    for (const struct camera_status *camera = first; camera < end; camera++)
        if (camera->record.is_set)
            sample(family, camera->record.in_use, CAMERA_LABEL, camera->name);
    family = begin(out, "camera_record_snapshots_missed_total",
                   "Snapshots that came from url although record_url worked.");
    for (const struct camera_status *camera = first; camera < end; camera++)
        if (camera->record.is_set)
            sample(family, camera->record.snapshots_missed, CAMERA_LABEL, camera->name);
    family = begin(out, "camera_rejections_total", "Candidates that were not taken for objects.");
    for (const struct camera_status *camera = first; camera < end; camera++)
        for (int reason = 0; reason < REJECTION_COUNT; reason++)
            sample(family, camera->rejections[reason], CAMERA_LABEL ",reason=\"%s\"", camera->name,
                   rejection_names[reason]);
    family = begin(out, "camera_class", "Whether an object of the class is in view.");
    for (const struct camera_status *camera = first; camera < end; camera++)
        for (int class = CLASS_UNKNOWN; camera->has_model && class < CLASS_COUNT; class ++)
            sample(family, camera->classes >> class & 1, CAMERA_LABEL ",class=\"%s\"", camera->name,
                   class_names[class]);
    family = begin(out, "camera_info", "Where the camera is decoded and analysed.");
    for (const struct camera_status *camera = first; camera < end; camera++)
        if (camera->backend && camera->decoder)
            sample(family, 1, CAMERA_LABEL ",backend=\"%s\",decoder=\"%s\"", camera->name,
                   camera->backend, camera->decoder);
}

#define PER_GPU(metric, field, help)                                \
    do {                                                            \
        struct family simple = begin(out, "gpu_" metric, help);     \
        for (int i = 0; i < daemon->gpu_count; i++)                 \
            sample(simple, daemon->gpus[i].field, "gpu=\"%d\"", i); \
    } while (0)

static void write_daemon(AVBPrint *out, const struct overview *overview)
{
    const struct daemon_status *daemon = &overview->daemon;
    sample(begin(out, "info", "The version and the back end in use."), 1,
           "version=\"" VIGIL_VERSION "\",backend=\"%s\"", daemon->backend ? daemon->backend : "");
    single(out, "uptime_seconds", daemon->uptime_s, "Time since the start.");
    single(out, "degraded", overview->degraded, "Whether the status lists a problem.");
    single(out, "backend_fallback", daemon->backend_fallback,
           "Whether the CPU stands in for a GPU.");
    single(out, "cameras", overview->camera_count, "Cameras in this daemon.");
}

static void write_devices_and_queues(AVBPrint *out, const struct overview *overview)
{
    const struct daemon_status *daemon = &overview->daemon;
    PER_GPU("memory_bytes", memory_bytes, "All of the GPU's memory.");
    PER_GPU("memory_free_bytes", free_bytes, "GPU memory that no process uses.");
    PER_GPU("cameras", cameras, "Cameras analysed on the GPU.");
    PER_GPU("nvdec_cameras", nvdec_cameras, "Cameras decoded on the GPU.");
    PER_GPU("nvdec_load_ratio", nvdec_load, "Estimated share of the decoders' throughput in use.");

    struct family family = begin(out, "queue_length", "Items that wait.");
    sample(family, overview->storage.queued_writes, "queue=\"storage\"");
    bool classifies = daemon->classifier.state != CLASSIFIER_OFF;
    if (classifies)
        sample(family, daemon->classifier.queued, "queue=\"looks\"");
    for (int i = 0; i < daemon->target_count; i++)
        sample(family, daemon->targets[i].waiting, "queue=\"%s\"", daemon->targets[i].name);
    family = begin(out, "queue_dropped_total", "Items that were given up.");
    sample(family, overview->storage.dropped_writes, "queue=\"storage\"");
    if (classifies)
        sample(family, daemon->classifier.dropped, "queue=\"looks\"");
    for (int i = 0; i < daemon->target_count; i++)
        sample(family, daemon->targets[i].dropped, "queue=\"%s\"", daemon->targets[i].name);
    family =
        begin(out, "target_lag_seconds", "How long the oldest undelivered message has waited.");
    for (int i = 0; i < daemon->target_count; i++)
        sample(family, daemon->targets[i].lag_s, "target=\"%s\"", daemon->targets[i].name);
    family = begin(out, "mode", "1 for the mode in force, 0 for the others.");
    for (unsigned mode = 0; mode < MODE_COUNT; mode++)
        sample(family, daemon->mode == mode, "mode=\"%s\"", arming_mode_names[mode]);
}

static void write_load(AVBPrint *out, const struct daemon_status *daemon)
{
    single(out, "cpu_cores", daemon->cpu_cores, "Cores that the daemon may use.");
    single(out, "cpu_load_ratio", daemon->cpu_load, "Share of them that it used lately.");
    histogram(out, "frame_latency_seconds", &daemon->latency,
              "From packet to result, over all cameras.");
}

static void write_classifier(AVBPrint *out, const struct classifier_status *classifier)
{
    struct family family =
        begin(out, "classifier_state", "1 for the classifier's state, 0 for the others.");
    for (unsigned state = 0; state < CLASSIFIER_STATE_COUNT; state++)
        sample(family, classifier->state == state, "state=\"%s\"", classifier_state_names[state]);
    single(out, "classifier_looks_total", classifier->looks, "Crops that the model was run on.");
    single(out, "classifier_failures_total", classifier->failed, "Looks that failed.");
    single(out, "classifier_cpu_seconds_total", classifier->inference_s, "CPU time of all looks.");
    histogram(out, "classifier_first_look_seconds", &classifier->first_looks,
              "From a new track to its answer; one that got none counts as infinite.");
}

static void write_storage(AVBPrint *out, const struct storage_status *storage)
{
    single(out, "storage_used_bytes", storage->used_bytes, "Space in use.");
    single(out, "storage_max_bytes", storage->max_bytes, "The max_size setting.");
    single(out, "storage_shortfall", *storage->shortfall != 0,
           "Whether the history is shorter than keep.");
    single(out, "storage_error", *storage->problem != 0, "Whether storage reports a problem.");
    struct family family = begin(out, "events_total", "Events that started.");
    for (int type = 0; type < EVENT_TYPE_COUNT; type++)
        sample(family, storage->events_started[type], "type=\"%s\"", event_type_names[type]);
}

static void write_http(AVBPrint *out, struct server *server)
{
    single(out, "http_connections", connections_count(&server->connections), "Open connections.");
    single(out, "http_streams", server->in_progress[PACE_STREAM],
           "Open picture and event streams.");
    single(out, "http_renderings_total", server->cache.misses, "Pictures and tracks encoded.");
    single(out, "http_cache_hits_total", server->cache.hits, "Replies that reused an encoding.");
    struct family family = begin(out, "http_replies_total", "Replies by class of status.");
    for (int digit = 2; digit <= 5; digit++)
        sample(family, server->replies[digit], "status=\"%dxx\"", digit);
}

bool get_metrics(struct request *request, struct error *error)
{
    struct overview overview;
    if (!overview_read(request, &overview, error))
        return false;
    AVBPrint out;
    av_bprint_init(&out, 0, AV_BPRINT_SIZE_UNLIMITED);
    write_daemon(&out, &overview);
    if (overview.camera_count)
        write_cameras(&out, overview.cameras, overview.cameras + overview.camera_count);
    if (overview.whole) {
        write_devices_and_queues(&out, &overview);
        write_load(&out, &overview.daemon);
        write_classifier(&out, &overview.daemon.classifier);
        write_storage(&out, &overview.storage);
        write_http(&out, request->server);
    }
    free(overview.cameras);
    size_t size;
    char *text = text_finish(&out, &size);
    return reply_bytes(request, "text/plain; version=0.0.4; charset=utf-8", text, size, error);
}
