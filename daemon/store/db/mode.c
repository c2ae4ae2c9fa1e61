#include "daemon/store/db/mode.h"

#include "daemon/log.h"
#include "daemon/store/db/event_table.h"

enum arming_mode store_mode(struct store *store)
{
    int mode = store->mode;
    return mode == MODE_UNREAD ? MODE_AWAY : mode;
}

/* Every commit saves the mode, so this only has to bring one about. */
static void write_nothing(struct store *store, const void *payload, size_t size)
{
    (void)store, (void)payload, (void)size;
}

void store_set_mode(struct store *store, enum arming_mode mode)
{
    if (atomic_exchange(&store->mode, mode) != (int)mode)
        log_info("the mode is now %s", arming_mode_names[mode]);
    queue_submit(&store->queue, JOB_ESSENTIAL, write_nothing, "", 0, NULL, 0);
}

void mode_resume(struct store *store)
{
    sqlite3_stmt *row = sql_query(&store->sql, "SELECT mode FROM state", "");
    while (sql_row(&store->sql, row))
        atomic_compare_exchange_strong(&store->mode, &(int){MODE_UNREAD},
                                       name_index(row, 0, arming_mode_names, MODE_COUNT));
}
