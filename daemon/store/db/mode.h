/* The arming mode. The one in memory is in force, and database_commit() saves it. */
#pragma once

#include "daemon/store/state.h"

enum {
    MODE_UNREAD = -1
};

/* Takes up the saved mode, unless this run has one already. Writer only. */
void mode_resume(struct store *store);
