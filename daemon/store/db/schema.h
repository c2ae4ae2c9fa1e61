/* The database's tables, in every format that vigil has written. */
#pragma once

#include "daemon/store/db/sql.h"

enum {
    SCHEMA_VERSION = 2
};

/* Brings a database from format `version`, 0 for an empty one, to SCHEMA_VERSION. Call it inside a
 * transaction, so that a failure leaves the old format whole. */
void schema_migrate(struct sql *sql, int version);
