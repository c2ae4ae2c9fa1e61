/* Every subcommand, in the order that `vigil --help` lists them. NAME.c defines NAME_command. */
#pragma once

#include "daemon/commands/command.h"

// clang-format off
#define EACH_COMMAND(COMMAND) \
    COMMAND(run) \
    COMMAND(discover) \
    COMMAND(add) \
    COMMAND(check) \
    COMMAND(token) \
    COMMAND(analyze) \
    COMMAND(flow) \
    COMMAND(stereo) \
    COMMAND(segment) \
    COMMAND(bench)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND)
