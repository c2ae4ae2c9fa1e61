/* A list of cameras, as a spreadsheet saves it: a header, and then a row for each. */
#pragma once

#include "daemon/setup/candidate.h"

/* Starts zeroed. */
struct camera_list {
    int count;
    struct candidate *items;
    char unused_columns[256]; /* their headings, for a message; may be empty */
};

/* Each row starts as a copy of `common`. Without an `encoding` the file is UTF-8, or what its byte
 * order mark says. Fails at the first mistake, and names its row. Always call camera_list_free().
 */
bool camera_list_read(const char *path, const char *encoding, const struct candidate *common,
                      struct camera_list *out, struct error *error);
/* The same for UTF-8. Paths in it are relative to the file `origin`. */
bool camera_list_parse(const char *text, const char *origin, const struct candidate *common,
                       struct camera_list *out, struct error *error);

void camera_list_free(struct camera_list *list);
