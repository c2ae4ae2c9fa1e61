/* One entry of the log, put into words and ready for any format. */
#pragma once

#include "api/image/codec.h"
#include "api/json/values.h"
#include "base/history.h"
#include "config/files/template.h"

struct message_params {
    const struct log_entry *entry;
    json_t *document;        /* as outlet_document() makes it; the message takes it over */
    const char *camera_name; /* for people */
    const char *camera_host; /* may be NULL */
    double now_s;
    bool test;
};

struct message {
    const struct log_entry *entry;
    json_t *document;
    json_t *values[VALUE_COUNT]; /* see message_value() */
    struct encoded picture;      /* a JPEG file that the message owns; may be empty */
};

/* It has no picture yet. False when out of memory; call message_free() either way. */
bool message_init(struct message *message, const struct message_params *params);
void message_free(struct message *message);

/* One line of valid UTF-8, which may be empty. Not for the picture. */
const char *message_value(const struct message *message, enum template_value value);

/* A plain picture with a few words on it, where there is no snapshot. */
bool message_card(const char *words, struct encoded *out);
