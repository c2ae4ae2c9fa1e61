#include "daemon/store/db/mode.h"

#include "daemon/log.h"
#include "daemon/store/db/audit_table.h"
#include "daemon/store/db/event_table.h"

#include <stdio.h>

enum arming_mode store_mode(struct store *store)
{
    int mode = store->mode;
    return mode == MODE_UNREAD ? MODE_AWAY : mode;
}

/* Every commit saves the mode, and the audit entry brings one about. */
void store_set_mode(struct store *store, enum arming_mode mode, const struct actor *actor)
{
    int old = atomic_exchange(&store->mode, mode);
    if (old != (int)mode)
        log_info("the mode is now %s", arming_mode_names[mode]);
    char before[32], after[32];
    snprintf(before, sizeof before, "{\"mode\":\"%s\"}",
             arming_mode_names[old == MODE_UNREAD ? MODE_AWAY : old]);
    snprintf(after, sizeof after, "{\"mode\":\"%s\"}", arming_mode_names[mode]);
    audit_write(store,
                &(struct audit_entry){
                    .actor = *actor, .action = "mode.set", .before = before, .after = after});
}

void mode_resume(struct store *store)
{
    sqlite3_stmt *row = sql_query(&store->sql, "SELECT mode FROM state", "");
    while (sql_row(&store->sql, row))
        atomic_compare_exchange_strong(&store->mode, &(int){MODE_UNREAD},
                                       name_index(row, 0, arming_mode_names, MODE_COUNT));
}
