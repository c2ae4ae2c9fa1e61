/* Turns the files and the command line into this daemon's set of cameras. These need
 * daemon->reloading. */
#pragma once

#include "daemon/service/daemon.h"

/* Whether every source on the command line is valid and has its name to itself. */
bool plans_check_sources(const struct daemon *daemon, const struct config *config,
                         struct error *error);

/* Whether what was read of a camera's file counts: it is this shard's, and not being saved. */
bool plans_include(struct daemon *daemon, const struct camera_file *file);

/* A broken camera file is no failure here. */
bool plans_apply(struct daemon *daemon, const struct config *config, struct error *error);

/* Comes first after each reading: the two above go by it. */
bool plans_update_roster(struct daemon *daemon, const struct config *config, struct error *error);
