/* A camera that somebody wants to add, as the command line or a row of a list describes it.
 * Messages never repeat a value, which may be a misplaced password. */
#pragma once

#include "config/options/options.h"
#include "daemon/onvif/endpoint.h"

#include <libavutil/dict.h>

/* Starts zeroed. A number that was not given is 0. */
struct candidate {
    int row; /* of its list */
    struct endpoint address;
    bool is_stream; /* otherwise `address` is that of an ONVIF device */
    int channel, rtsp_port;
    AVDictionary *keys; /* of [camera], as they will be written */
};

/* HOST, HOST:PORT, the URL of an ONVIF service or that of a stream. A login in it moves to the
 * keys, unless they have one. */
bool candidate_set_address(struct candidate *candidate, const char *text, struct error *error);

/* Checks the value. A path, relative to the file `origin` unless that is NULL, is made absolute,
 * and a password's file is read. */
bool candidate_set(struct candidate *candidate, const struct config_option *option,
                   const char *value, const char *origin, struct error *error);
bool candidate_set_key(struct candidate *candidate, const char *key, const char *value,
                       struct error *error);
/* NULL when it is not set. */
const char *candidate_key(const struct candidate *candidate, const char *key);

/* What the daemon will make of the keys. */
bool candidate_settings(const struct candidate *candidate, const struct camera_settings *defaults,
                        struct camera_settings *out, struct error *error);

/* The name of its file: from the key `name`, or else from the host. Returns whether that is the
 * user's own choice, which must not be varied. */
bool candidate_file_name(const struct candidate *candidate, char out[static NAME_SIZE]);

bool candidate_copy(struct candidate *out, const struct candidate *original, struct error *error);
void candidate_clear(struct candidate *candidate);
