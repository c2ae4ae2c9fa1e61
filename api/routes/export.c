/* A camera's period as one MP4 file, and the manifest that vouches for it. */
#include "api/http/audit.h"
#include "api/http/download_pass.h"
#include "api/json/history.h"
#include "api/routes/clip.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"

#include <gnutls/crypto.h>

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SHA256_TEXT_SIZE = 65,
    FILE_NAME_SIZE = NAME_SIZE + 32,
};

/* Less than this between two spans, or at either end, is not a gap. */
static const double SHORTEST_GAP_S = 0.1;

struct video_export {
    struct camera_period period;
    struct clip clip;
    char file[FILE_NAME_SIZE];
};

static bool open_export(const struct request *request, int max_frames, struct video_export *out,
                        struct error *error)
{
    struct camera_period *period = &out->period;
    if (!parse_camera_period(request, HOUR_S, period, error))
        return false;
    /* As they are printed in the manifest, so that its address gives the same file. */
    period->since = round(period->since * 1000) / 1000;
    period->until = round(period->until * 1000) / 1000;
    if (period->until - period->since > DAY_S)
        return error_set(error, ERROR_INVALID, "an export covers at most 24 hours");
    if (!request->history->open_export(request->history->context, period, max_frames, &out->clip,
                                       error))
        return false;
    char stamp[20];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){(time_t)out->clip.spans[0].time}, &(struct tm){0}));
    snprintf(out->file, sizeof out->file, "%s_%s.mp4", period->camera, stamp);
    return true;
}

static void audit(struct request *request, const struct video_export *export, const char *sha256)
{
    /* A player or a resumed download asks for one file in many ranges. */
    struct audit_entry entry = {.action = "camera.export",
                                .camera = request->camera,
                                .repeats_s =
                                    request->status == MHD_HTTP_PARTIAL_CONTENT ? HOUR_S : 0};
    request_audit(request, entry, NULL,
                  json_pack("{so so ss ss*}", "since", calendar_json(export->period.since), "until",
                            calendar_json(export->period.until), "file", export->file, "sha256",
                            sha256));
}

/* The file that a manifest describes. */
static bool open_video(const struct request *request, struct video_export *out, struct error *error)
{
    int frames;
    int64_t bytes = 0;
    if (!clip_parse_frames(request, &frames, error) ||
        !target_integer(&request->target, "bytes", 1, INT64_MAX, &bytes, error) ||
        !open_export(request, frames, out, error))
        return false;
    if (!bytes || (uint64_t)bytes == clip_size(&out->clip))
        return true;
    request->history->close_clip(request->history->context, &out->clip);
    return error_set(error, ERROR_CONFLICT,
                     "some of that video has gone since the manifest was made; make a new one");
}

/* It fails as the download would, because a browser does not show why a download failed. */
bool post_export_pass(struct request *request, struct error *error)
{
    struct video_export export;
    if (!open_video(request, &export, error))
        return false;
    request->history->close_clip(request->history->context, &export.clip);
    return reply_nothing(request, error) && download_pass_issue(request, error);
}

bool get_export_video(struct request *request, struct error *error)
{
    struct video_export export;
    if (!open_video(request, &export, error) || !reply_clip(request, &export.clip, error))
        return false;
    if (request->status == MHD_HTTP_RANGE_NOT_SATISFIABLE)
        return true;
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s\"", export.file);
    if (!request->wants_only_headers)
        audit(request, &export, NULL);
    return true;
}

/* GnuTLS uses the processor's SHA instructions, and FFmpeg does not. */
static bool hash_clip(const struct clip *clip, char out[SHA256_TEXT_SIZE], struct error *error)
{
    gnutls_hash_hd_t hash;
    if (gnutls_hash_init(&hash, GNUTLS_DIG_SHA256) < 0)
        return error_no_memory(error);
    char buffer[64 << 10];
    uint64_t position = 0, size = clip_size(clip);
    for (ssize_t count;
         position < size && (count = clip_read(clip, position, buffer, sizeof buffer)) > 0;
         position += count)
        gnutls_hash(hash, buffer, count);
    uint8_t digest[SHA256_TEXT_SIZE / 2];
    gnutls_hash_deinit(hash, digest);
    gnutls_hex_encode(&(gnutls_datum_t){digest, sizeof digest}, out, &(size_t){SHA256_TEXT_SIZE});
    return position == size || error_set(error, ERROR_UNAVAILABLE, "cannot read the video");
}

static double end_of(const struct clip_span *span)
{
    return span->time + span->duration_s;
}

static json_t *gaps_json(const struct clip *clip, double since, double until)
{
    json_t *list = json_array();
    for (int i = 0; i <= clip->span_count; i++) {
        double from = i ? end_of(&clip->spans[i - 1]) : since;
        double to = i < clip->span_count ? clip->spans[i].time : until;
        if (to - from > SHORTEST_GAP_S)
            json_push(&list,
                      json_pack("{so so}", "since", time_json(from), "until", time_json(to)));
    }
    return list;
}

/* Adds the first events of the period to the manifest, each with its place in the file. */
static bool list_events(const struct request *request, const struct clip *clip,
                        const struct camera_period *period, json_t **manifest, struct error *error)
{
    struct camera_set camera = {0};
    struct event_query query = {.cameras = &camera,
                                .since = period->since,
                                .until = period->until,
                                .oldest_first = true,
                                .limit = MAX_PAGE + 1};
    struct event *events = calloc(query.limit, sizeof *events);
    int count = 0;
    bool ok =
        (events || error_no_memory(error)) && camera_set_add(&camera, period->camera, error) &&
        request->history->list_events(request->history->context, &query, events, &count, error);
    json_t *list = json_array();
    for (int i = 0; ok && i < count && i < MAX_PAGE; i++) {
        json_t *event = event_json(&events[i], TIME_UNIX);
        moment_json_place(event, clip);
        json_push(&list, event);
    }
    json_put(manifest, "events", list);
    json_put(manifest, "more_events", json_boolean(count > MAX_PAGE));
    free(camera.names);
    free(events);
    return ok;
}

static bool reply_manifest(struct request *request, const struct video_export *export,
                           const char *sha256, struct error *error)
{
    const struct clip *clip = &export->clip;
    const struct clip_span *last = &clip->spans[clip->span_count - 1];
    struct camera_period covered = export->period;
    if (clip->is_incomplete)
        covered.until = end_of(last);
    json_t *json = json_object();
    json_put(&json, "camera", json_text(covered.camera));
    json_put(&json, "since", time_json(export->period.since));
    json_put(&json, "until", time_json(export->period.until));
    json_put(&json, "exported_at", calendar_json(request->now_s));
    json_put(&json, "started_at", calendar_json(clip->spans[0].time));
    json_put(&json, "ended_at", calendar_json(end_of(last)));
    json_put(&json, "file", json_text(export->file));
    json_put(&json, "bytes", json_integer((json_int_t)clip_size(clip)));
    json_put(&json, "sha256", json_text(sha256));
    json_put(&json, "frames", json_integer(clip->frame_count));
    json_put(&json, "duration_s", time_json(last->clip_s + last->duration_s));
    json_put(&json, "spans", spans_json(clip));
    json_put(&json, "gaps", gaps_json(clip, covered.since, covered.until));
    json_put(&json, "continues_at", clip->is_incomplete ? time_json(covered.until) : json_null());
    json_put(&json, "video",
             json_sprintf("/api/v1/cameras/%s/export.mp4?since=%.3f&until=%.3f&frames=%d"
                          "&bytes=%" PRIu64,
                          covered.camera, export->period.since, export->period.until,
                          clip->frame_count, clip_size(clip)));
    if (list_events(request, clip, &covered, &json, error))
        return reply_json(request, json, error);
    json_decref(json);
    return false;
}

bool get_export_manifest(struct request *request, struct error *error)
{
    struct video_export export;
    if (!open_export(request, INT_MAX, &export, error))
        return false;
    char sha256[SHA256_TEXT_SIZE];
    bool ok =
        hash_clip(&export.clip, sha256, error) && reply_manifest(request, &export, sha256, error);
    request->history->close_clip(request->history->context, &export.clip);
    if (ok && !request->wants_only_headers)
        audit(request, &export, sha256);
    return ok;
}
