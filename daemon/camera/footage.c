#include "daemon/camera/footage.h"

#include "daemon/ingest/sleep/policy.h"

#include <math.h>
#include <string.h>

/* A stream that has sent nothing for this long is not relied on. */
static const double SILENCE_S = 3;
/* With the recorder's own margin, enough for a snapshot that is made seconds after its moment. */
static const double SNAPSHOT_PRE_ROLL_S = 4;

bool footage_start(struct footage *footage, struct store *store,
                   const struct camera_settings *settings)
{
    footage->record_url_is_file = !strstr(settings->record_url, "://");
    for (int role = 0; role < STREAM_ROLE_COUNT; role++) {
        if (!footage->recorders[role] &&
            !(footage->recorders[role] = recorder_create(store, settings)))
            return false;
    }
    return true;
}

void footage_stop(struct footage *footage)
{
    for (int role = 0; role < STREAM_ROLE_COUNT; role++)
        recorder_destroy(footage->recorders[role]);
}

void footage_configure(struct footage *footage, const struct camera_settings *settings)
{
    footage->has_record_url = settings->record_url[0];
    /* A sleeping camera learns of an event that much later. */
    double late_s = settings->decode == DECODE_ON_ACTIVITY ? SLEEP_MAX_INTERVAL_S : 0;
    double pre_roll_s = settings->clips ? settings->pre_roll_s : 0;
    recorder_configure(footage->recorders[STREAM_ANALYSED], settings->clips, pre_roll_s + late_s);
    recorder_configure(footage->recorders[STREAM_RECORDED], footage->has_record_url,
                       fmax(pre_roll_s + late_s, SNAPSHOT_PRE_ROLL_S));
}

void footage_note_view(struct footage *footage, struct decoded_view view)
{
    if (decoded_view_equal(&footage->view, &view))
        return;
    footage->view = view;
    /* A file's container speaks for it. */
    recorder_follow(footage->recorders[STREAM_RECORDED], view, !footage->record_url_is_file);
}

bool footage_has_recorded_stream(const struct footage *footage, double since_s, double now_s)
{
    struct recorder *recorder = footage->recorders[STREAM_RECORDED];
    if (!footage->has_record_url || recorder_approved_s(recorder) > since_s)
        return false;
    struct time_span video = recorder_unbroken(recorder);
    return video.start_s <= since_s && video.end_s > now_s - SILENCE_S;
}

void footage_want(struct footage *footage, struct time_span clip, double event_s, double now_s)
{
    if (footage->has_record_url)
        recorder_want(footage->recorders[STREAM_RECORDED], clip.start_s, clip.end_s);
    if (!footage_has_recorded_stream(footage, event_s, now_s)) {
        footage_review(footage, now_s); /* first, as what it wants begins earlier */
        recorder_want(footage->recorders[STREAM_ANALYSED], clip.start_s, clip.end_s);
        return;
    }
    if (footage->is_awaiting) {
        clip.start_s = fmin(clip.start_s, footage->awaited.start_s);
        event_s = fmin(event_s, footage->earliest_event_s);
    }
    footage->is_awaiting = true;
    footage->awaited = clip;
    footage->earliest_event_s = event_s;
    recorder_hold(footage->recorders[STREAM_ANALYSED], clip.start_s, clip.end_s + SILENCE_S);
}

void footage_review(struct footage *footage, double now_s)
{
    if (!footage->is_awaiting)
        return;
    bool flows = footage_has_recorded_stream(footage, footage->earliest_event_s, now_s);
    if (!flows)
        recorder_want(footage->recorders[STREAM_ANALYSED], footage->awaited.start_s,
                      footage->awaited.end_s);
    footage->is_awaiting = flows && now_s < footage->awaited.end_s + SILENCE_S;
}
