/* Asks an ONVIF camera or recorder for its streams. One thread at a time for each; calls block.
 *
 * Whatever host a device names in its replies, only the one that the user named is contacted. */
#pragma once

#include "daemon/onvif/replies.h"
#include "daemon/onvif/soap.h"

struct onvif_device {
    struct soap_client client; /* after a failure, its `outcome` tells a refused login */
    struct onvif_profiles profiles;
    bool forwarded; /* it believes itself at another host and port, as behind a router */

    struct endpoint service, media;
    bool media2;
};

/* Call once, before any thread uses ONVIF. */
void onvif_init(void);

/* Fills a zeroed `device`, with its profiles. An `address` without a port is tried on the ports
 * that makers use, and one without a path gets the usual path. `settings` give the login, and must
 * outlive the device. Always call onvif_close(). */
bool onvif_open(struct onvif_device *device, const struct endpoint *address,
                const struct camera_settings *settings, struct error *error);

bool onvif_stream(struct onvif_device *device, const struct onvif_profile *profile,
                  struct endpoint *out, struct error *error);

void onvif_close(struct onvif_device *device);
