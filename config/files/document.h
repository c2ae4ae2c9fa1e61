/* The text of one file into settings. It reads on after a mistake, to report them all. */
#pragma once

#include "config/files/ini.h"
#include "config/options/options.h"
#include "config/overrides.h"
#include "config/problems.h"

enum document_kind {
    DOCUMENT_DAEMON,     /* vigil.conf, whose [camera] holds defaults */
    DOCUMENT_CAMERA,     /* a file of cameras.d */
    DOCUMENT_SOURCELESS, /* the same, but it needs no url */
    DOCUMENT_RULES,      /* the rules of a camera's file; [camera] is passed over */
};

struct document {
    enum document_kind kind;
    const char *path;               /* for messages and relative paths */
    struct daemon_settings *daemon; /* only for DOCUMENT_DAEMON */
    struct camera_settings *camera;
    struct problems *problems;
    const struct daemon_overrides *overrides; /* only for DOCUMENT_DAEMON; may be NULL */
    struct target_list *targets;              /* only for DOCUMENT_DAEMON */
};

/* Sets what the text names, over what the settings hold. False when it has an error. */
bool document_read(const struct document *document, const char *text);

enum ini_comments option_comments(const struct config_option *option);
