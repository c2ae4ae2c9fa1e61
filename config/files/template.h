/* The syntax of a webhook's template: text in which {{NAME}} stands for a value of the message. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum template_value {
    VALUE_TITLE,
    VALUE_MESSAGE,
    VALUE_PICTURE,
    VALUE_CAMERA_NAME,
    VALUE_CAMERA_HOST,
    VALUE_CAMERA, /* from here on: fields of the JSON document */
    VALUE_TYPE,
    VALUE_RULE,
    VALUE_ID,
    VALUE_PHASE,
    VALUE_MODE,
    VALUE_SEQUENCE,
    VALUE_START_TIME,
    VALUE_STARTED_AT,
    VALUE_LINK,
    VALUE_COUNT,
};

extern const char *const template_value_names[VALUE_COUNT];

/* What a content type means for the values. */
enum template_syntax {
    SYNTAX_JSON,
    SYNTAX_XML,
    SYNTAX_QUERY,
    SYNTAX_PLAIN,
    SYNTAX_PARTS, /* each line, NAME = TEXT, is a field of a multipart form */
    SYNTAX_UNKNOWN,
};

enum template_syntax template_syntax_of(const char *content_type);

/* Takes the `literal` text off the front of `rest`, and the placeholder after it. `value` is -1
 * where none follows, and VALUE_COUNT for an unknown name. False when nothing is left. */
bool template_next(struct span *rest, struct span *literal, int *value);

/* The message names the line of the first mistake. */
bool template_check(const char *text, enum template_syntax syntax, struct error *error);
