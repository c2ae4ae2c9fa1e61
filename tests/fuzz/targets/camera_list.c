/* A spreadsheet's list of cameras. No cell may become anything but the value of its key. */
#include "daemon/setup/camera_list.h"
#include "config/files/document.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void require_round_trip(const char *value)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (value && ini_append_setting(&text, "key", value, INI_AFTER_BLANK)) {
        struct ini_line line = ini_start(text.str);
        struct ini_value read;
        REQUIRE(ini_next(&line) && ini_split_value(line.rest, INI_AFTER_BLANK, &read, NULL));
        REQUIRE(span_length(read.text) == strlen(value));
        REQUIRE(memcmp(read.text.start, value, strlen(value)) == 0 && !ini_next(&line));
    }
    av_bprint_finalize(&text, NULL);
}

void fuzz_one(char *text, size_t size)
{
    (void)size;
    if (strcasestr(text,
                   "file")) /* a column such as password_file would open what its cell names */
        return;
    struct camera_list list = {0};
    struct error error;
    bool read = camera_list_parse(text, NULL, &(struct candidate){0}, &list, &error);
    for (int i = 0; read && i < list.count; i++) {
        char name[NAME_SIZE];
        candidate_file_name(&list.items[i], name);
        REQUIRE(name_check(name, NULL));
        require_round_trip(candidate_key(&list.items[i], "name"));
        require_round_trip(candidate_key(&list.items[i], "username"));
    }
    camera_list_free(&list);
}
