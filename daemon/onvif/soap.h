/* SOAP calls to one camera, with its login. One thread at a time for each client; calls block.
 *
 * The login is sent only once the camera asks for it, as an HTTP digest and a WS-Security digest in
 * the same request. So any camera takes it, a wrong one costs one attempt, and the password itself
 * never travels. Redirects and proxies are not followed. */
#pragma once

#include "daemon/onvif/endpoint.h"
#include "daemon/onvif/xml.h"

enum {
    SOAP_MAX_REPLY_BYTES = 4 << 20
};

struct soap_call {
    const struct endpoint *service;
    const char *wsdl; /* the namespace, after "http://www.onvif.org/" */
    const char *operation;
    const char *arguments; /* XML, in which the prefix tt is ONVIF's schema */
    bool anonymous;        /* the login is not sent even if it is asked for */
};

/* Of the last call. */
enum soap_outcome {
    SOAP_ANSWERED, /* with a reply, a fault or an error of HTTP */
    SOAP_WANTS_LOGIN,
    SOAP_PORT_CLOSED,
    SOAP_UNREACHABLE,
};

/* Starts zeroed but for `settings`, which give the login and the rules for certificates. */
struct soap_client {
    const struct camera_settings *settings;
    double clock_offset_s; /* the camera's clock less ours; it rejects a token that is not fresh */

    enum soap_outcome outcome;
    xmlDoc *reply;      /* NULL unless the last answer was SOAP */
    double http_date_s; /* from the last answer's Date header, or 0 */

    bool logging_in;
};

/* The Body of the reply, valid until the next call; or NULL after a fault or any other failure. */
const xmlNode *soap_send(struct soap_client *client, const struct soap_call *call,
                         struct error *error);

void soap_close(struct soap_client *client);

/* For the caller to av_free(); NULL when memory ran out. */
char *soap_escape(const char *text);
