/* A filter that nothing can pass would cost alerts without a word. */
#pragma once

#include "config/load.h"

/* Compares a target's filter with the cameras that were loaded, and warns in config->problems. */
void filter_warnings_add(struct config *config, const struct target_settings *target);
