/* The options that several commands have: --camera, --set and --backend. */
#pragma once

#include "config/settings.h"
#include "daemon/commands/command.h"
#include "daemon/devices.h"

#define CAMERA_OPTION                                                                             \
    {                                                                                             \
        .name = "camera", .value = "FILE", .help = "take settings and rules from a camera's file" \
    }
#define SET_OPTION                                                                           \
    {                                                                                        \
        .name = "set", .value = "KEY=VALUE", .help = "override one setting; may be repeated" \
    }

/* The defaults, then the file, then each --set. Prints the file's mistakes and warnings. */
bool command_camera_settings(const struct arguments *arguments, struct camera_settings *out,
                             struct error *error);

#define BACKEND_OPTION                                                                 \
    {                                                                                  \
        .name = "backend", .value = "auto|cuda|cpu", .help = "where to compute (auto)" \
    }

struct command_stream {
    struct devices devices;
    struct vision_device *device;
    struct vision_stream *stream;
};

/* Opens the first device of the chosen back end, and a stream on it. */
bool command_stream_open(const struct arguments *arguments, struct command_stream *out,
                         struct error *error);
/* Harmless on a zeroed one, and after a failed open. */
void command_stream_close(struct command_stream *stream);
