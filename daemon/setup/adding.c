#include "daemon/setup/adding.h"

#include "base/parallel.h"
#include "daemon/onvif/device.h"
#include "daemon/setup/choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MOST_CLOCK_ERROR_S = 60;

enum {
    CHANNELS_AT_ONCE = 4 /* as many as a recorder's own four-way view shows */
};

/* The probe of one stream. */
struct stream_trial {
    bool done, works;
    struct probe_result result;
    struct error error;
};

/* One camera on its way to a file. */
struct newcomer {
    struct adding *adding;
    struct candidate candidate;
    struct probe_result analysed, recorded;
    struct stream_choice profiles; /* NULLs without ONVIF */
    double clock_offset_s;
    struct error error;
    char note[640]; /* why a stream was left out, or empty */
    bool login_refused;

    /* Of url and record_url, when they were probed ahead. */
    bool has_company; /* other channels are probed meanwhile */
    atomic_bool url_failed;
    sem_t url_known; /* it gave video, or its probe ended */
    struct stream_trial trials[2];
};

static struct stream_trial run_trial(const struct newcomer *camera, bool record_url,
                                     sem_t *video_came)
{
    struct stream_trial trial = {.done = true};
    struct camera_settings settings;
    struct probe_params params = {&settings, record_url, .keyframes = true, video_came};
    trial.works =
        candidate_settings(&camera->candidate, &camera->adding->folder.config->camera_defaults,
                           &settings, &trial.error) &&
        probe_stream(&params, &trial.result, &trial.error);
    return trial;
}

/* record_url waits for the video of url, so that a wrong login is sent once. */
static void probe_stream_ahead(void *context, int record_url)
{
    struct newcomer *camera = context;
    if (!record_url) {
        camera->trials[0] = run_trial(camera, false, &camera->url_known);
        camera->url_failed = !camera->trials[0].works;
        sem_post(&camera->url_known);
    } else if (sem_wait(&camera->url_known) == 0 && !camera->url_failed) {
        camera->trials[1] = run_trial(camera, true, NULL);
    }
}

/* Probes both streams at once, unless the camera will not be added anyway. */
static void probe_ahead(void *cameras, int index)
{
    struct newcomer *camera = (struct newcomer *)cameras + index;
    struct camera_folder *folder = &camera->adding->folder;
    char name[NAME_SIZE];
    if (camera->error.kind || camera_folder_has(folder, &camera->candidate, name) ||
        !camera_folder_name(folder, &camera->candidate, name, NULL))
        return;
    sem_init(&camera->url_known, 0, 0);
    parallel_for(candidate_key(&camera->candidate, "record_url") ? 2 : 1, probe_stream_ahead,
                 camera);
    sem_destroy(&camera->url_known);
    /* A device may serve only so many streams, so one that failed among others is tried alone. */
    if (camera->has_company || camera->trials[1].done)
        for (int i = 0; i < COUNT_OF(camera->trials); i++)
            camera->trials[i].done &=
                camera->trials[i].works || camera->trials[i].result.login_refused;
}

static bool probe(struct newcomer *camera, bool record_url, struct probe_result *out)
{
    struct stream_trial *ahead = &camera->trials[record_url];
    struct stream_trial trial = ahead->done ? *ahead : run_trial(camera, record_url, NULL);
    ahead->done = false;
    bool works = trial.works;
    *out = trial.result;
    if (!works)
        camera->error = trial.error;
    camera->login_refused = out->login_refused;
    /* The daemon's advice to reload and wait does not hold before there is a file. */
    char *advice = strstr(camera->error.message, "; correct them and reload");
    if (!works && advice)
        *advice = '\0';
    /* A camera may give a new viewer a keyframe out of turn, which shortens the measured gap. */
    const struct onvif_profile *stated =
        record_url ? camera->profiles.recorded : camera->profiles.analysed;
    if (stated)
        out->keyframe_s = fmax(out->keyframe_s, stated->keyframe_s);
    return works;
}

/* When one of two streams that ONVIF named fails, the other does both jobs. */
static bool keep_one_stream(struct newcomer *camera, bool recorded)
{
    struct candidate *candidate = &camera->candidate;
    if (camera->login_refused || !camera->profiles.recorded)
        return false;
    snprintf(camera->note, sizeof camera->note, "the %s stream is left out: %s",
             recorded ? "small" : "large", camera->error.message);
    if (recorded) {
        camera->profiles.analysed = camera->profiles.recorded;
        if (!candidate_set_key(candidate, "url", candidate_key(candidate, "record_url"),
                               &camera->error))
            return false;
    }
    camera->profiles.recorded = NULL;
    av_dict_set(&candidate->keys, "record_url", NULL, 0);
    return true;
}

static bool probe_streams(struct newcomer *camera)
{
    if (!probe(camera, false, &camera->analysed))
        return keep_one_stream(camera, true) && probe(camera, false, &camera->analysed);
    return !candidate_key(&camera->candidate, "record_url") ||
           probe(camera, true, &camera->recorded) || keep_one_stream(camera, false) ||
           error_prefix(&camera->error, "record_url");
}

static void report_added(const struct newcomer *camera, const char *name)
{
    bool two = candidate_key(&camera->candidate, "record_url");
    char prefix[NAME_SIZE + 16], text[PROBE_TEXT_SIZE];
    snprintf(prefix, sizeof prefix, "%s: " PROBLEMS_WARNING_LABEL, name);
    AVBPrint warnings;
    av_bprint_init(&warnings, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (camera->note[0])
        av_bprintf(&warnings, "%s%s\n", prefix, camera->note);
    warn_of_settings(&camera->analysed, two ? &camera->recorded : NULL, prefix, &warnings);
    if (fabs(camera->clock_offset_s) > MOST_CLOCK_ERROR_S)
        av_bprintf(&warnings,
                   "%sits clock is %.0f min %s, so a time that it prints in the picture will not "
                   "match the events; give it an NTP server\n",
                   prefix, fabs(camera->clock_offset_s) / 60,
                   camera->clock_offset_s > 0 ? "fast" : "slow");
    flockfile(stdout);
    printf("%s: added as %s/%s.conf\n", name, camera->adding->folder.config->camera_directory,
           name);
    printf("%s: url: %s\n", name, probe_describe(&camera->analysed, text));
    if (two)
        printf("%s: record_url: %s\n", name, probe_describe(&camera->recorded, text));
    fflush(stdout);
    fputs(warnings.str, stderr);
    funlockfile(stdout);
    av_bprint_finalize(&warnings, NULL);
}

static bool settle(struct newcomer *camera)
{
    struct adding *adding = camera->adding;
    char name[NAME_SIZE];
    if (camera_folder_has(&adding->folder, &camera->candidate, name)) {
        printf("%s: %s/%s.conf exists with this stream, and is left as it is\n", name,
               adding->folder.config->camera_directory, name);
        adding->present++;
        return true;
    }
    if (!camera_folder_name(&adding->folder, &camera->candidate, name, &camera->error) ||
        !probe_streams(camera) ||
        !camera_folder_add(&adding->folder, &camera->candidate, name, &camera->error))
        return false;
    report_added(camera, name);
    adding->added++;
    return true;
}

static enum login_outcome conclude(struct newcomer *camera, bool done, bool has_login)
{
    enum login_outcome outcome = done || !camera->login_refused ? LOGIN_FINE
                                 : has_login                    ? LOGIN_REFUSED
                                                                : LOGIN_MISSING;
    if (!done && outcome != LOGIN_MISSING)
        adding_fail(camera->adding, &camera->candidate, camera->error.message);
    candidate_clear(&camera->candidate);
    return outcome;
}

static bool set_stream(struct newcomer *camera, const char *key, const struct endpoint *stream)
{
    char url[CONFIG_URL_SIZE];
    return endpoint_format(stream, url)
               ? candidate_set_key(&camera->candidate, key, url, &camera->error)
               : error_set(&camera->error, ERROR_TOO_LARGE, "%s: the address is too long", key);
}

static bool ask_stream(struct newcomer *camera, struct onvif_device *device, const char *key,
                       const struct onvif_profile *profile)
{
    struct endpoint stream;
    if (!onvif_stream(device, profile, &stream, &camera->error)) {
        camera->login_refused = device->client.outcome == SOAP_WANTS_LOGIN;
        return false;
    }
    /* The usual port of a router that forwards several cameras leads to only one of them. */
    if (camera->candidate.rtsp_port)
        stream.port = camera->candidate.rtsp_port;
    else if (device->forwarded && (!stream.port || stream.port == RTSP_PORT))
        return error_set(
            &camera->error, ERROR_CONFLICT,
            "%s forwards a port to this camera, so its port %d may lead to another; "
            "give the one that leads to this camera's as --rtsp-port, even if it is %d",
            stream.host, RTSP_PORT, RTSP_PORT);
    return set_stream(camera, key, &stream);
}

static bool ask_streams(struct newcomer *camera, struct onvif_device *device)
{
    if (!camera->profiles.analysed)
        return error_set(&camera->error, ERROR_NOT_FOUND, "this channel has no video");
    if (candidate_key(&camera->candidate, "record_url"))
        camera->profiles.recorded = NULL; /* the user's own choice stands */
    return ask_stream(camera, device, "url", camera->profiles.analysed) &&
           (!camera->profiles.recorded ||
            ask_stream(camera, device, "record_url", camera->profiles.recorded));
}

/* "yard" becomes "yard-3", and "Back yard" "Back yard 3". */
static bool number_name(struct newcomer *camera)
{
    char stem[NAME_SIZE], name[2 * DISPLAY_NAME_SIZE];
    const char *given = candidate_key(&camera->candidate, "name");
    candidate_file_name(&camera->candidate, stem);
    if (given && !name_check(given, NULL))
        snprintf(name, sizeof name, "%s %d", given, camera->candidate.channel);
    else
        snprintf(name, sizeof name, "%.*s-%d", NAME_SIZE - 6, stem, camera->candidate.channel);
    return candidate_set_key(&camera->candidate, "name", name, &camera->error);
}

/* A recorder may name each camera's own host, and those streams are all one on the recorder's. */
static bool check_distinct(struct newcomer *camera, char previous_url[static CONFIG_URL_SIZE])
{
    const char *url = candidate_key(&camera->candidate, "url");
    if (strcmp(url, previous_url) == 0)
        return error_set(
            &camera->error, ERROR_CONFLICT,
            "the recorder has no stream of its own for this channel; add the camera by "
            "its own address");
    av_strlcpy(previous_url, url, CONFIG_URL_SIZE);
    return true;
}

/* Adds cameras whose streams are known, in their order, and reports those that have an error. */
static enum login_outcome add_batch(struct newcomer *cameras, int count, bool has_login)
{
    for (int i = 0; i < count; i++)
        cameras[i].has_company = count > 1;
    parallel_for(count, probe_ahead, cameras);
    enum login_outcome outcome = LOGIN_FINE;
    for (struct newcomer *camera = cameras; camera < cameras + count; camera++) {
        if (outcome)
            candidate_clear(&camera->candidate);
        else
            outcome = conclude(camera, !camera->error.kind && settle(camera), has_login);
    }
    return outcome;
}

/* One at a time until a stream has taken the login. */
static enum login_outcome add_channels(struct adding *adding, const struct candidate *candidate,
                                       struct onvif_device *device, bool has_login)
{
    int count = device->profiles.channel_count, only = candidate->channel;
    bool numbered = count > 1 && !(only && candidate_key(candidate, "name"));
    char previous_url[CONFIG_URL_SIZE] = "";
    struct newcomer batch[CHANNELS_AT_ONCE];
    int size = 0, room = 1;
    enum login_outcome outcome = LOGIN_FINE;
    for (int channel = only ? only : 1; channel <= (only ? only : count) && !outcome; channel++) {
        struct newcomer *camera = &batch[size];
        *camera = (struct newcomer){adding, .profiles = choose_streams(&device->profiles, channel),
                                    .clock_offset_s = device->client.clock_offset_s};
        if (!camera->profiles.analysed && !only)
            continue;
        bool known = candidate_copy(&camera->candidate, candidate, &camera->error);
        camera->candidate.channel = channel;
        if (known && (!numbered || number_name(camera)) && ask_streams(camera, device) &&
            check_distinct(camera, previous_url))
            camera->error.kind = 0;
        if (++size < room && !camera->login_refused)
            continue;
        outcome = add_batch(batch, size, has_login);
        room = batch[0].analysed.codec ? CHANNELS_AT_ONCE : room;
        size = 0;
    }
    return size ? add_batch(batch, size, has_login) : outcome;
}

static enum login_outcome add_device(struct newcomer *camera,
                                     const struct camera_settings *settings)
{
    const struct candidate *candidate = &camera->candidate;
    struct onvif_device *device = calloc(1, sizeof *device);
    if (!device)
        return conclude(camera, error_no_memory(&camera->error), true);
    bool has_login = settings->username[0];
    bool open = onvif_open(device, &candidate->address, settings, &camera->error);
    camera->login_refused = device->client.outcome == SOAP_WANTS_LOGIN;
    int count = device->profiles.channel_count;
    if (open && candidate->channel > count)
        open = error_set(&camera->error, ERROR_NOT_FOUND,
                         "there is no channel %d; the device has %d", candidate->channel, count);
    enum login_outcome outcome = open ? add_channels(camera->adding, candidate, device, has_login)
                                      : conclude(camera, false, has_login);
    candidate_clear(&camera->candidate);
    onvif_close(device);
    free(device);
    return outcome;
}

enum login_outcome adding_try(struct adding *adding, const struct candidate *candidate)
{
    struct newcomer camera = {.adding = adding};
    struct camera_settings settings;
    if (!candidate_copy(&camera.candidate, candidate, &camera.error) ||
        !candidate_settings(candidate, &adding->folder.config->camera_defaults, &settings,
                            &camera.error))
        return conclude(&camera, false, true);
    if (!candidate->is_stream)
        return add_device(&camera, &settings);
    return set_stream(&camera, "url", &candidate->address)
               ? add_batch(&camera, 1, settings.username[0])
               : conclude(&camera, false, true);
}

void adding_fail(struct adding *adding, const struct candidate *candidate, const char *message)
{
    char name[NAME_SIZE], row[32] = "";
    candidate_file_name(candidate, name);
    if (candidate->row)
        snprintf(row, sizeof row, " (row %d)", candidate->row);
    flockfile(stdout); /* keeps it out of another camera's lines */
    fprintf(stderr, "%s%s: not added: %s\n", name, row, message);
    funlockfile(stdout);
    adding->failed++;
}
