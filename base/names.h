/* Names of cameras and rules. They appear in paths, URLs and topics, so the alphabet is small. */
#pragma once

#include "base/error.h"

enum {
    NAME_SIZE = 65,          /* with the terminator */
    DISPLAY_NAME_SIZE = 129, /* of any text that people read in place of a name */
    RULES_PER_CAMERA = 64,
    TARGET_NAME_SIZE = NAME_SIZE + 8, /* with its kind: "webhook phone" */
    TARGETS_MAX = 256,
    TAGS_SIZE = 256,         /* of one camera's tags, each with a line end */
    CAMERA_LIST_SIZE = 2048, /* of names, patterns and tags that choose cameras */
};

/* A name has 1 to 64 ASCII letters, digits, '-' and '_'. The message does not repeat the name. */
bool name_check(const char *name, struct error *error);
