#include "daemon/onvif/replies.h"

#include "base/text.h"

#include <curl/curl.h>
#include <string.h>
#include <time.h>

enum {
    LIST_SIZE = 8192 /* of the scopes or the addresses in a datagram */
};

/* A camera's text goes to a terminal, which must not take any of it for a command. */
static void copy_printable(const char *text, char out[static ONVIF_TEXT_SIZE])
{
    out[0] = '\0';
    for (const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text); at < end;) {
        const char *start = (const char *)at;
        int32_t code;
        bool printable =
            av_utf8_decode(&code, &at, end, 0) >= 0 && code >= ' ' && (code < 0x7F || code >= 0xA0);
        struct span letter = printable ? (struct span){start, (const char *)at} : span_of("?");
        if (!span_copy(letter, out + strlen(out), ONVIF_TEXT_SIZE - strlen(out)))
            return;
    }
}

bool onvif_read_clock(const xmlNode *body, double *out_s)
{
    const xmlNode *utc =
        xml_find(body, "GetSystemDateAndTimeResponse/SystemDateAndTime/UTCDateTime");
    struct tm time = {
        .tm_year = (int)xml_number(utc, "Date/Year") - 1900,
        .tm_mon = (int)xml_number(utc, "Date/Month") - 1,
        .tm_mday = (int)xml_number(utc, "Date/Day"),
        .tm_hour = (int)xml_number(utc, "Time/Hour"),
        .tm_min = (int)xml_number(utc, "Time/Minute"),
        .tm_sec = (int)xml_number(utc, "Time/Second"),
    };
    double seconds = (double)timegm(&time); /* also puts the fields in their ranges */
    if (time.tm_year < 0 || time.tm_year > 9000 - 1900)
        return false;
    *out_s = seconds;
    return true;
}

static void read_endpoint(const xmlNode *node, const char *path, struct endpoint *out)
{
    char url[CONFIG_URL_SIZE];
    struct endpoint endpoint;
    if (xml_text(node, path, url, sizeof url) && endpoint_parse(url, &endpoint))
        *out = endpoint;
}

void onvif_read_services(const xmlNode *body, struct onvif_services *out)
{
    EACH_ELEMENT (service, body, "GetServicesResponse/Service") {
        char name[ONVIF_TEXT_SIZE];
        xml_text(service, "Namespace", name, sizeof name);
        if (strstr(name, "/ver10/device/wsdl"))
            read_endpoint(service, "XAddr", &out->device);
        else if (strstr(name, "/ver10/media/wsdl"))
            read_endpoint(service, "XAddr", &out->media);
        else if (strstr(name, "/ver20/media/wsdl"))
            read_endpoint(service, "XAddr", &out->media2);
    }
    const xmlNode *capabilities = xml_find(body, "GetCapabilitiesResponse/Capabilities");
    read_endpoint(capabilities, "Device/XAddr", &out->device);
    read_endpoint(capabilities, "Media/XAddr", &out->media);
}

static int channel_of(struct onvif_profiles *profiles, const xmlNode *source)
{
    char token[ONVIF_TEXT_SIZE];
    xml_text(source, "SourceToken", token, sizeof token);
    int index = 0;
    while (index < profiles->channel_count && strcmp(profiles->sources[index], token) != 0)
        index++;
    if (index == profiles->channel_count)
        memcpy(profiles->sources[profiles->channel_count++], token, sizeof token);
    return index + 1;
}

static void read_profile(const xmlNode *node, struct onvif_profiles *out)
{
    const xmlNode *media2 = xml_find(node, "Configurations");
    const xmlNode *source =
        media2 ? xml_find(media2, "VideoSource") : xml_find(node, "VideoSourceConfiguration");
    const xmlNode *encoder =
        media2 ? xml_find(media2, "VideoEncoder") : xml_find(node, "VideoEncoderConfiguration");
    if (!source && !encoder)
        return;
    char encoding[ONVIF_TEXT_SIZE];
    xml_text(encoder, "Encoding", encoding, sizeof encoding);
    double fps = xml_number(encoder, "RateControl/FrameRateLimit");
    double gop_frames = xml_number(encoder, media2 ? "@GovLength" : "H264/GovLength");
    /* A recorder's empty channel has no encoder, but keeps its number. */
    struct onvif_profile profile = {
        .channel = channel_of(out, source),
        .jpeg = strcasestr(encoding, "JPEG") != NULL,
        .width = (int)xml_number(encoder, "Resolution/Width"),
        .height = (int)xml_number(encoder, "Resolution/Height"),
    };
    profile.keyframe_s = fps >= 1 && !profile.jpeg ? gop_frames / fps : 0;
    if (encoder && xml_text(node, "@token", profile.token, sizeof profile.token))
        out->items[out->count++] = profile;
}

bool onvif_read_profiles(const xmlNode *body, struct onvif_profiles *out, struct error *error)
{
    out->count = out->channel_count = 0;
    int seen = 0;
    EACH_ELEMENT (node, body, "GetProfilesResponse/Profiles") {
        if (++seen > ONVIF_MAX_PROFILES)
            return error_set(error, ERROR_TOO_LARGE, "the device has more than %d profiles",
                             ONVIF_MAX_PROFILES);
        read_profile(node, out);
    }
    return out->count > 0 || error_set(error, ERROR_NOT_FOUND,
                                       "the device has no ONVIF profile with video; make one in "
                                       "its settings, or give the stream's URL");
}

bool onvif_read_stream(const xmlNode *body, struct endpoint *out)
{
    *out = (struct endpoint){0};
    read_endpoint(body, "GetStreamUriResponse/MediaUri/Uri", out);
    read_endpoint(body, "GetStreamUriResponse/Uri", out);
    return out->host[0];
}

bool onvif_read_fault(const xmlNode *body, bool *wants_login, char reason[static ONVIF_TEXT_SIZE])
{
    /* ONVIF's code and its text, and the codes of WS-Security. */
    static const char *const refusals[] = {"NotAuthorized", "not authorized",
                                           "FailedAuthentication", "InvalidSecurity"};
    const xmlNode *fault = xml_find(body, "Fault");
    char text[LIST_SIZE];
    xml_text(fault, "", text, sizeof text);
    *wants_login = false;
    for (int i = 0; i < COUNT_OF(refusals); i++)
        *wants_login |= strcasestr(text, refusals[i]) != NULL;
    xml_text(fault, xml_find(fault, "Reason") ? "Reason/Text" : "faultstring", text, sizeof text);
    copy_printable(text, reason);
    return fault != NULL;
}

const xmlNode *onvif_first_match(const xmlNode *body)
{
    const xmlNode *list = xml_find(body, "ProbeMatches");
    return xml_find(list ? list : body, "ProbeMatch");
}

/* Cameras leave blanks in a scope as they are, so it ends only where the next URI begins. */
static void read_scope(const char *scopes, const char *prefix, char out[static ONVIF_TEXT_SIZE])
{
    const char *start = strcasestr(scopes, prefix);
    if (!start)
        return;
    start += strlen(prefix);
    const char *end = strstr(start, "://");
    while (end && end > start && !av_isspace(*end))
        end--;
    while (end && end > start && av_isspace(end[-1]))
        end--;
    char *text = end == start ? NULL : curl_easy_unescape(NULL, start, end ? end - start : 0, NULL);
    copy_printable(text ? text : "", out);
    curl_free(text);
}

static bool is_ascii(const char *text)
{
    while (*text > 0 && *text < 0x7F)
        text++;
    return !*text;
}

bool onvif_read_match(const xmlNode *match, const char *sender, struct onvif_match *out)
{
    *out = (struct onvif_match){0};
    char list[LIST_SIZE];
    xml_text(match, "Types", list, sizeof list);
    bool onvif = strstr(list, "NetworkVideoTransmitter");
    xml_text(match, "Scopes", list, sizeof list);
    onvif |= strcasestr(list, "onvif://") != NULL;
    read_scope(list, "onvif://www.onvif.org/name/", out->name);
    read_scope(list, "onvif://www.onvif.org/hardware/", out->model);
    xml_text(match, "EndpointReference/Address", list, sizeof list);
    copy_printable(list, out->id);

    xml_text(match, "XAddrs", list, sizeof list);
    int best = 0;
    for (char *rest = list, *url; (url = strsep(&rest, " \t\r\n"));) {
        struct endpoint service;
        if (!is_ascii(url) || !endpoint_parse(url, &service))
            continue;
        bool plain = strcmp(service.scheme, "http") == 0;
        int merit = 1 + 2 * (strcmp(service.host, sender) == 0) + plain;
        if (merit > best && (plain || strcmp(service.scheme, "https") == 0)) {
            best = merit;
            out->service = service;
        }
    }
    return onvif && best > 0;
}
