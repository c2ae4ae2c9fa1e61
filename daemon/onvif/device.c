#include "daemon/onvif/device.h"

#include "base/clock.h"
#include "base/text.h"

#include <curl/curl.h>
#include <libavutil/mem.h>
#include <libxml/parser.h>
#include <string.h>

static const char DEVICE_WSDL[] = "ver10/device/wsdl";

/* Most makers; Reolink; Tapo; Xiongmai; various; Foscam. */
static const int usual_ports[] = {80, 8000, 2020, 8899, 8080, 888};

void onvif_init(void)
{
    xmlInitParser();
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* ONVIF tells the time without a login. For a camera that does not, its Date header does. Returns
 * whether the answer was SOAP. */
static bool ask_clock(struct onvif_device *device, struct error *error)
{
    struct soap_client *client = &device->client;
    const struct soap_call call = {&device->service, DEVICE_WSDL, "GetSystemDateAndTime",
                                   .anonymous = true};
    const xmlNode *body = soap_send(client, &call, error);
    double camera_s = client->http_date_s;
    bool known = onvif_read_clock(body, &camera_s) || camera_s > 0;
    client->clock_offset_s = known ? camera_s - clock_wall_s() : 0;
    return client->reply != NULL;
}

static bool reach_port(struct onvif_device *device, struct error *error)
{
    return ask_clock(device, error) || device->client.outcome == SOAP_WANTS_LOGIN;
}

static bool find_port(struct onvif_device *device, struct error *error)
{
    /* A camera's web page may also ask for a login, so that alone is the second best sign. */
    int guarded_port = 0;
    for (int i = 0; i < COUNT_OF(usual_ports); i++) {
        device->service.port = usual_ports[i];
        if (ask_clock(device, error))
            return true;
        if (device->client.outcome == SOAP_UNREACHABLE && i == 0)
            return false;
        if (device->client.outcome == SOAP_WANTS_LOGIN && !guarded_port)
            guarded_port = usual_ports[i];
    }
    device->service.port = guarded_port;
    if (guarded_port)
        return reach_port(device, error);
    return error_set(error, ERROR_UNAVAILABLE,
                     "%s has no ONVIF service on the usual ports; turn it on in the camera's "
                     "settings, or give HOST:PORT or the stream's URL",
                     device->service.host);
}

/* After a fault another call may work. After a refused login it would count toward a lockout. */
static bool may_go_on(const struct onvif_device *device)
{
    return device->client.outcome == SOAP_ANSWERED;
}

static bool has_media(const struct onvif_services *services)
{
    return services->media.host[0] || services->media2.host[0];
}

static bool ask_services(struct onvif_device *device, struct onvif_services *out,
                         struct error *error)
{
    const struct soap_call calls[] = {
        {&device->service, DEVICE_WSDL, "GetServices",
         .arguments = "<IncludeCapability>false</IncludeCapability>"},
        {&device->service, DEVICE_WSDL, "GetCapabilities", .arguments = "<Category>All</Category>"},
    };
    const xmlNode *body = NULL;
    for (int i = 0; i < COUNT_OF(calls) && !has_media(out); i++) {
        onvif_read_services(body = soap_send(&device->client, &calls[i], error), out);
        if (!may_go_on(device))
            return false;
    }
    if (body && !has_media(out))
        error_set(error, ERROR_NOT_FOUND, "%s has no ONVIF media service, so it sends no video",
                  device->service.host);
    return has_media(out);
}

/* A service lies on the port that has worked, unless the device itself lies on another. */
static struct endpoint place_service(const struct onvif_device *device,
                                     const struct endpoint *reported_device,
                                     const struct endpoint *reported)
{
    struct endpoint placed = device->service;
    memcpy(placed.path, reported->path, sizeof placed.path);
    if (reported_device->host[0] && !device->forwarded &&
        strcmp(reported->scheme, placed.scheme) == 0 &&
        endpoint_port(reported) != endpoint_port(reported_device))
        placed.port = reported->port;
    return placed;
}

static const xmlNode *call_media(struct onvif_device *device, const char *operation,
                                 const char *arguments, struct error *error)
{
    const char *wsdl = device->media2 ? "ver20/media/wsdl" : "ver10/media/wsdl";
    return soap_send(&device->client,
                     &(struct soap_call){&device->media, wsdl, operation, .arguments = arguments},
                     error);
}

static bool ask_profiles(struct onvif_device *device, const struct onvif_services *services,
                         bool media2, struct error *error)
{
    device->media2 = media2;
    device->media =
        place_service(device, &services->device, media2 ? &services->media2 : &services->media);
    const xmlNode *body =
        call_media(device, "GetProfiles", media2 ? "<Type>All</Type>" : "", error);
    return body && onvif_read_profiles(body, &device->profiles, error);
}

bool onvif_open(struct onvif_device *device, const struct endpoint *address,
                const struct camera_settings *settings, struct error *error)
{
    device->client.settings = settings;
    device->service = *address;
    bool bare = strlen(address->path) <= 1;
    if (bare)
        av_strlcpy(device->service.path, "/onvif/device_service", sizeof device->service.path);
    bool search = bare && !address->port && strcmp(address->scheme, "http") == 0;
    struct onvif_services services = {0};
    if (!(search ? find_port : reach_port)(device, error) ||
        !ask_services(device, &services, error))
        return false;
    const struct endpoint *reported = &services.device;
    device->forwarded = reported->host[0] && av_strcasecmp(reported->host, address->host) != 0 &&
                        strcmp(reported->scheme, address->scheme) == 0 &&
                        endpoint_port(reported) != endpoint_port(&device->service);

    /* Only Media2 knows H.265, but some cameras offer it and leave it empty. */
    if (services.media2.host[0] && ask_profiles(device, &services, true, error))
        return true;
    return services.media.host[0] && may_go_on(device) &&
           ask_profiles(device, &services, false, error);
}

bool onvif_stream(struct onvif_device *device, const struct onvif_profile *profile,
                  struct endpoint *out, struct error *error)
{
    char *token = soap_escape(profile->token);
    if (!token)
        return error_no_memory(error);
    char arguments[8 * ONVIF_TEXT_SIZE];
    snprintf(arguments, sizeof arguments, "%s<ProfileToken>%s</ProfileToken>",
             device->media2 ? "<Protocol>RTSP</Protocol>"
                            : "<StreamSetup><tt:Stream>RTP-Unicast</tt:Stream><tt:Transport>"
                              "<tt:Protocol>RTSP</tt:Protocol></tt:Transport></StreamSetup>",
             token);
    av_free(token);
    const xmlNode *body = call_media(device, "GetStreamUri", arguments, error);
    if (!body)
        return false;
    if (!onvif_read_stream(body, out) || !av_match_name(out->scheme, "rtsp,rtsps,http,https"))
        return error_set(error, ERROR_FAILED, "%s names no RTSP or HTTP address for its stream",
                         device->service.host);
    memcpy(out->host, device->service.host, sizeof out->host);
    return true;
}

void onvif_close(struct onvif_device *device)
{
    soap_close(&device->client);
}
