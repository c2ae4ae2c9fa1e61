/* A camera's SOAP replies, and its answer to a discovery probe. */
#include "daemon/onvif/replies.h"
#include "daemon/setup/choice.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static void require_printable(const char *text)
{
    for (; *text; text++)
        REQUIRE((unsigned char)*text >= ' ' && *text != 0x7F);
}

/* Whatever a camera's URL holds, the host that takes its place is the one that will be called. */
static void require_movable(struct endpoint endpoint)
{
    char url[CONFIG_URL_SIZE];
    struct endpoint moved;
    av_strlcpy(endpoint.host, "camera.example", sizeof endpoint.host);
    if (!endpoint_format(&endpoint, url))
        return;
    require_printable(url);
    REQUIRE(endpoint_parse(url, &moved) && strcmp(moved.host, endpoint.host) == 0);
}

void fuzz_one(char *text, size_t size)
{
    xmlDoc *reply = xml_read_envelope(text, size);
    REQUIRE(!reply || !reply->intSubset);
    const xmlNode *body = xml_find(xmlDocGetRootElement(reply), "Body");

    double clock_s;
    REQUIRE(!onvif_read_clock(body, &clock_s) || isfinite(clock_s));
    struct onvif_services services = {0};
    onvif_read_services(body, &services);
    if (services.media.host[0])
        require_movable(services.media);
    struct endpoint stream;
    if (onvif_read_stream(body, &stream))
        require_movable(stream);

    static struct onvif_profiles profiles;
    if (onvif_read_profiles(body, &profiles, NULL))
        REQUIRE(choose_streams(&profiles, profiles.items[0].channel).analysed);

    bool wants_login;
    char reason[ONVIF_TEXT_SIZE];
    onvif_read_fault(body, &wants_login, reason);
    require_printable(reason);

    for (const xmlNode *node = onvif_first_match(body); node; node = xml_next(node)) {
        struct onvif_match match;
        if (!onvif_read_match(node, "192.0.2.10", &match))
            continue;
        require_printable(match.name);
        require_printable(match.model);
        require_printable(match.service.host);
        require_movable(match.service);
    }
    xmlFreeDoc(reply);
}
