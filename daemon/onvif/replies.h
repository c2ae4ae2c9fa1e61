/* What ONVIF's replies say. Each function takes the Body of an envelope, which may be NULL. */
#pragma once

#include "daemon/onvif/endpoint.h"
#include "daemon/onvif/xml.h"

enum {
    ONVIF_MAX_PROFILES = 1024,
    ONVIF_TEXT_SIZE = 129, /* ONVIF allows tokens and names 64 characters */
};

/* One stream of a camera, or of a recorder's channel. A number that is not stated is 0. */
struct onvif_profile {
    char token[ONVIF_TEXT_SIZE];
    int channel; /* counts the video sources from 1, in the device's order */
    bool jpeg;
    int width, height;
    double keyframe_s;
};

struct onvif_profiles {
    int count, channel_count;
    struct onvif_profile items[ONVIF_MAX_PROFILES];
    char sources[ONVIF_MAX_PROFILES][ONVIF_TEXT_SIZE]; /* the token of each channel */
};

/* A service that is not offered has an empty host. */
struct onvif_services {
    struct endpoint device, media, media2;
};

/* A device that answered a probe. The texts are safe to print. */
struct onvif_match {
    char id[ONVIF_TEXT_SIZE];
    char name[ONVIF_TEXT_SIZE], model[ONVIF_TEXT_SIZE];
    struct endpoint service;
};

/* Unix seconds by the camera's clock; false if it states no UTC time. */
bool onvif_read_clock(const xmlNode *body, double *out_s);

/* From GetServices, or from the GetCapabilities of older cameras. Adds to `out`. */
void onvif_read_services(const xmlNode *body, struct onvif_services *out);

/* From Media or Media2. Profiles without video are left out. */
bool onvif_read_profiles(const xmlNode *body, struct onvif_profiles *out, struct error *error);

bool onvif_read_stream(const xmlNode *body, struct endpoint *out);

/* False when the body is no fault. `reason` is safe to print. */
bool onvif_read_fault(const xmlNode *body, bool *wants_login, char reason[static ONVIF_TEXT_SIZE]);

/* The first ProbeMatch, from which xml_next() leads to the others. */
const xmlNode *onvif_first_match(const xmlNode *body);
/* False for a printer or a PC, which answer probes too. Of several addresses it takes the one on
 * the host `sender`, and http before https. */
bool onvif_read_match(const xmlNode *match, const char *sender, struct onvif_match *out);
