#include "daemon/setup/adding.h"

#include "daemon/onvif/device.h"
#include "daemon/setup/choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MOST_CLOCK_ERROR_S = 60;

/* One camera on its way to a file. */
struct newcomer {
    struct adding *adding;
    struct candidate candidate;
    struct probe_result analysed, recorded;
    struct stream_choice profiles; /* NULLs without ONVIF */
    char note[640];                /* why a stream was left out, or empty */
    double clock_offset_s;
    bool login_refused;
    struct error error;
};

static bool probe(struct newcomer *camera, bool record_url, struct probe_result *out)
{
    struct camera_settings settings;
    if (!candidate_settings(&camera->candidate, &camera->adding->folder.config->camera_defaults,
                            &settings, &camera->error))
        return false;
    bool works = probe_stream(&(struct probe_params){&settings, record_url, .keyframes = true}, out,
                              &camera->error);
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

/* One after the other, so that a wrong login is sent once. */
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

static enum login_outcome add_channels(struct adding *adding, const struct candidate *candidate,
                                       struct onvif_device *device, bool has_login)
{
    int count = device->profiles.channel_count, only = candidate->channel;
    bool numbered = count > 1 && !(only && candidate_key(candidate, "name"));
    char previous_url[CONFIG_URL_SIZE] = "";
    enum login_outcome outcome = LOGIN_FINE;
    for (int channel = only ? only : 1; channel <= (only ? only : count) && !outcome; channel++) {
        struct newcomer camera = {adding, .profiles = choose_streams(&device->profiles, channel),
                                  .clock_offset_s = device->client.clock_offset_s};
        if (!camera.profiles.analysed && !only)
            continue;
        bool done = candidate_copy(&camera.candidate, candidate, &camera.error);
        camera.candidate.channel = channel;
        done = done && (!numbered || number_name(&camera)) && ask_streams(&camera, device) &&
               check_distinct(&camera, previous_url) && settle(&camera);
        outcome = conclude(&camera, done, has_login);
    }
    return outcome;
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
    bool done = set_stream(&camera, "url", &candidate->address) && settle(&camera);
    return conclude(&camera, done, settings.username[0]);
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
