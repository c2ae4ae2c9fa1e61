#include "daemon/store/history/rejections.h"

#include "daemon/store/db/event_table.h"

#include <libavutil/avstring.h>

#include <math.h>

enum {
    ROWS_PER_CAMERA = 10000
};

/* Of the picture: somebody a twentieth of its height tall. */
static const float SIZEABLE_AREA = 0.0005f;
/* A candidate that has not shown for this long is over. */
static const double OVER_S = 2;

struct rejection_row {
    char camera[NAME_SIZE];
    int64_t minute;
    int slot;
    struct rejection_record record;
};

static void write_rejection(struct store *store, const void *payload, size_t size)
{
    (void)size;
    struct sql *sql = &store->sql;
    const struct rejection_row *row = payload;
    const struct rejection_record *record = &row->record;
    if (!sql_run(sql, "SELECT 1 FROM rejections WHERE camera = ? AND minute = ? LIMIT 1", "sl",
                 row->camera, row->minute)) {
        sql_run(sql, "INSERT INTO cameras(name) VALUES(?) ON CONFLICT DO NOTHING", "s",
                row->camera);
        sql_run(sql,
                "DELETE FROM rejections WHERE camera = ?1 AND written <= (SELECT written FROM"
                " rejections WHERE camera = ?1 ORDER BY written DESC LIMIT 1 OFFSET ?2)",
                "si", row->camera, ROWS_PER_CAMERA - REJECTIONS_PER_MINUTE);
    }
    sql_run(sql, "REPLACE INTO rejections VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "slidddddddsd", row->camera, row->minute, row->slot, record->start_time,
            record->end_time, record->time, record->box.x, record->box.y, record->box.width,
            record->box.height, rejection_names[record->reason], store_clock_s(store));
}

/* It takes the place of the minute's smallest, if it is larger. */
static void save(struct rejection_book *book, struct store *store, const char *camera,
                 const struct rejection_record *record)
{
    struct rejection_row row = {.minute = book->minute, .record = *record};
    for (int slot = 1; slot < REJECTIONS_PER_MINUTE; slot++)
        if (book->saved_areas[slot] < book->saved_areas[row.slot])
            row.slot = slot;
    if (box_area(record->box) <= book->saved_areas[row.slot])
        return;
    book->saved_areas[row.slot] = box_area(record->box);
    av_strlcpy(row.camera, camera, sizeof row.camera);
    queue_submit(&store->queue, JOB_ROUTINE, write_rejection, &row, sizeof row, NULL, 0);
}

void rejection_book_save(struct rejection_book *book, struct store *store, const char *camera)
{
    while (book->count)
        save(book, store, camera, &book->followed[--book->count].record);
}

static bool share_a_place(struct box a, struct box b)
{
    return box_overlap(a, b) > fminf(box_area(a), box_area(b)) / 4;
}

static void follow(struct rejection_book *book, const struct rejected_candidate *candidate,
                   double time)
{
    int at = 0;
    while (at < book->count && !share_a_place(book->followed[at].latest, candidate->box))
        at++;
    if (at == REJECTIONS_FOLLOWED)
        return;
    struct rejection_record *record = &book->followed[at].record;
    if (at == book->count) {
        *record = (struct rejection_record){.start_time = time, .reason = candidate->reason};
        book->count++;
    }
    book->followed[at].latest = candidate->box;
    record->end_time = time;
    /* Every candidate is brief at first, so any other reason says more. */
    if (candidate->reason != REJECTED_BRIEF)
        record->reason = candidate->reason;
    if (box_area(candidate->box) > box_area(record->box)) {
        record->box = candidate->box;
        record->time = time;
    }
}

/* Every object begins as a candidate, and stray pieces of one are candidates too. */
static bool belongs_to_an_object(const struct followed_rejection *followed,
                                 const struct tracks *tracks)
{
    for (int i = 0; i < tracks->object_count; i++) {
        const struct tracked_object *object = &tracks->objects[i];
        if (box_overlap(object->box, followed->latest) > box_area(followed->latest) / 2)
            return true;
    }
    return false;
}

void rejection_book_observe(struct rejection_book *book, struct store *store, const char *camera,
                            const struct tracks *tracks)
{
    int64_t minute = llround(floor(tracks->time / 60));
    for (int i = book->count - 1; i >= 0; i--) {
        const struct rejection_record *record = &book->followed[i].record;
        bool is_over = fabs(tracks->time - record->end_time) > OVER_S;
        /* One that has only just appeared may yet be confirmed, so it goes on in the new minute. */
        is_over |= minute != book->minute && fabs(tracks->time - record->start_time) > 2 * OVER_S;
        if (is_over)
            save(book, store, camera, record);
        if (is_over || belongs_to_an_object(&book->followed[i], tracks))
            book->followed[i] = book->followed[--book->count];
    }
    for (int slot = 0; minute != book->minute && slot < REJECTIONS_PER_MINUTE; slot++)
        book->saved_areas[slot] = 0;
    book->minute = minute;
    for (int i = 0; i < tracks->rejected_count; i++)
        if (box_area(tracks->rejected[i].box) >= SIZEABLE_AREA)
            follow(book, &tracks->rejected[i], tracks->time);
}

int rejections_read(struct sql *sql, const struct camera_period *period,
                    struct rejection_record *out, int capacity, double *kept_since)
{
    sqlite3_stmt *row = sql_query(sql, "SELECT min(minute) * 60 FROM rejections WHERE camera = ?",
                                  "s", period->camera);
    *kept_since = (double)sql_finish(sql, row);
    row =
        sql_query(sql,
                  "SELECT start_time, end_time, time, x, y, width, height, reason FROM rejections"
                  " WHERE camera = ?1 AND minute BETWEEN ?2 / 60 - 1 AND ?3 / 60 + 2"
                  " AND end_time >= ?2 AND start_time <= ?3 ORDER BY width * height DESC LIMIT ?4",
                  "sddi", period->camera, period->since, period->until, capacity);
    int count = 0;
    while (sql_row(sql, row))
        out[count++] = (struct rejection_record){
            .start_time = sqlite3_column_double(row, 0),
            .end_time = sqlite3_column_double(row, 1),
            .time = sqlite3_column_double(row, 2),
            .box = box_from_row(row, 3),
            .reason = name_index(row, 7, rejection_names, REJECTION_COUNT)};
    return count;
}
