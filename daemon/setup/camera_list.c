#include "daemon/setup/camera_list.h"

#include "base/file.h"
#include "config/values/values.h"

#include <csv.h>
#include <iconv.h>
#include <libxml/encoding.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_COLUMNS = 256
};

/* What a column can hold besides a key of [camera]. */
enum list_field {
    FIELD_URL,
    FIELD_HOST,
    FIELD_PORT,
    FIELD_RTSP_PORT,
    FIELD_CHANNEL,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {"url", "address", "port", "rtsp_port",
                                                     "channel"};

static const struct heading_alias {
    const char *heading, *name;
} aliases[] = {
    {"host", "address"},   {"hostname", "address"},   {"host_name", "address"},
    {"ip", "address"},     {"ip_address", "address"}, {"ipv4_address", "address"},
    {"rtsp_url", "url"},   {"stream_url", "url"},     {"onvif_port", "port"},
    {"http_port", "port"}, {"camera", "name"},        {"camera_name", "name"},
    {"user", "username"},  {"user_name", "username"}, {"login", "username"},
    {"pass", "password"},  {"passwd", "password"},    {"pwd", "password"},
};

struct list_reader {
    const char *origin;
    const struct candidate *common;
    struct camera_list *list;
    struct error error; /* the first */

    int row, cell_count;
    char *cells[MAX_COLUMNS];

    int column_count;                /* 0 until the header is found */
    int field_columns[FIELD_COUNT];  /* from 1; 0: there is none */
    int option_columns[OPTIONS_MAX]; /* likewise */
};

static struct span canonical_heading(const char *cell)
{
    struct span heading = span_trim(span_of(cell));
    for (int i = 0; i < COUNT_OF(aliases); i++)
        if (span_is(heading, aliases[i].heading))
            return span_of(aliases[i].name);
    return heading;
}

/* Where the number of the column with this heading is kept; NULL for one that is not used. */
static int *column_slot(struct list_reader *reader, const char *cell)
{
    struct span heading = canonical_heading(cell);
    for (int field = 0; field < FIELD_COUNT; field++)
        if (span_is(heading, field_names[field]))
            return &reader->field_columns[field];
    EACH_OPTION (option, IN_CAMERA)
        if (span_is(heading, option->key))
            return &reader->option_columns[option - config_options];
    return NULL;
}

static bool heads_addresses(const char *cell)
{
    struct span heading = canonical_heading(cell);
    return span_is(heading, field_names[FIELD_URL]) || span_is(heading, field_names[FIELD_HOST]);
}

/* A row above the header, such as a title, is passed over. */
static bool read_header(struct list_reader *reader)
{
    for (int i = 0; i < reader->cell_count; i++)
        if (heads_addresses(reader->cells[i]))
            reader->column_count = reader->cell_count;
    char *unused = reader->list->unused_columns;
    for (int i = 0; i < reader->column_count; i++) {
        const char *cell = reader->cells[i];
        int *slot = column_slot(reader, cell);
        if (slot && *slot)
            return error_set(&reader->error, ERROR_INVALID,
                             "columns %d and %d mean the same; keep one", *slot, i + 1);
        if (slot)
            *slot = i + 1;
        else if (!at_end(cell))
            av_strlcatf(unused, sizeof reader->list->unused_columns, "%s%.*s",
                        unused[0] ? ", " : "", (int)strcspn(cell, "\r\n\x1B"), cell);
    }
    return true;
}

/* NULL when it is empty. */
static char *cell_at(const struct list_reader *reader, int column)
{
    char *cell = column > 0 && column <= reader->cell_count ? reader->cells[column - 1] : NULL;
    return cell && !at_end(cell) ? cell : NULL;
}

static char *trimmed(char *cell)
{
    if (!cell)
        return NULL;
    struct span text = span_trim(span_of(cell));
    cell[text.end - cell] = '\0';
    return cell + (text.start - cell);
}

/* Spreadsheets may write 554 as 554.0 or 554,00. But 8.000 may be eight or eight thousand. */
static bool read_count(struct list_reader *reader, enum list_field field, int *out)
{
    char *cell = cell_at(reader, reader->field_columns[field]);
    if (!cell)
        return true;
    char *point = strpbrk(trimmed(cell), ".,");
    if (point)
        *point = '.';
    double number;
    if ((point && strlen(point) == strlen(".000")) ||
        !parse_number(cell, 1, 65535, &number, NULL) || number != (int)number)
        return error_set(&reader->error, ERROR_INVALID,
                         "%s: expected a whole number from 1 to 65535, in digits alone",
                         field_names[field]);
    *out = (int)number;
    return true;
}

static bool read_candidate(struct list_reader *reader, const char *address, struct candidate *out)
{
    struct error *error = &reader->error;
    /* The row's own login comes before the common one, also when it is part of the address. */
    EACH_OPTION (option, IN_CAMERA) {
        char *cell = cell_at(reader, reader->option_columns[option - config_options]);
        if (cell &&
            !candidate_set(out, option, option->type == OPTION_SECRET ? cell : trimmed(cell),
                           reader->origin, error))
            return false;
    }
    int port = 0;
    out->channel = reader->common->channel;
    out->rtsp_port = reader->common->rtsp_port;
    if (!candidate_set_address(out, address, error) || !read_count(reader, FIELD_PORT, &port) ||
        !read_count(reader, FIELD_RTSP_PORT, &out->rtsp_port) ||
        !read_count(reader, FIELD_CHANNEL, &out->channel))
        return false;
    if (!out->address.port && !out->is_stream)
        out->address.port = port;
    return av_dict_copy(&out->keys, reader->common->keys, AV_DICT_DONT_OVERWRITE) >= 0 ||
           error_no_memory(error);
}

static bool read_row(struct list_reader *reader)
{
    struct camera_list *list = reader->list;
    int last = reader->cell_count;
    while (last > 0 && !cell_at(reader, last))
        last--;
    char *url = cell_at(reader, reader->field_columns[FIELD_URL]);
    const char *address = trimmed(url ? url : cell_at(reader, reader->field_columns[FIELD_HOST]));
    bool comment = last > 0 && reader->cells[0][0] == '#' && (!address || address[0] == '#');
    if (last == 0 || comment || (address && heads_addresses(address)))
        return true;
    if (last > reader->column_count)
        return error_set(&reader->error, ERROR_INVALID,
                         "it has more cells than the header; put double quotes around a value that "
                         "holds the separator");
    if (!address)
        return error_set(&reader->error, ERROR_INVALID, "it has no address");
    if (list->count == CONFIG_MAX_CAMERAS)
        return error_set(&reader->error, ERROR_INVALID, "a list has at most %d cameras",
                         CONFIG_MAX_CAMERAS);
    struct candidate *candidate = &list->items[list->count++];
    candidate->row = reader->row;
    return read_candidate(reader, address, candidate);
}

static void take_cell(void *text, size_t size, void *context)
{
    struct list_reader *reader = context;
    if (reader->cell_count == MAX_COLUMNS)
        return;
    if ((reader->cells[reader->cell_count] = strndup(text ? text : "", size)))
        reader->cell_count++;
    else
        error_no_memory(&reader->error);
}

static void drop_cells(struct list_reader *reader)
{
    while (reader->cell_count > 0)
        free(reader->cells[--reader->cell_count]);
}

static void end_row(int ending, void *context)
{
    (void)ending;
    struct list_reader *reader = context;
    if (!reader->error.kind && (reader->column_count ? read_row : read_header)(reader))
        reader->row++;
    drop_cells(reader);
}

static int is_row_end(unsigned char letter)
{
    return letter == '\n';
}

static int is_space(unsigned char letter)
{
    return letter == ' ';
}

static void read_rows(struct list_reader *reader, const char *text, char separator)
{
    struct csv_parser parser;
    /* Empty rows are reported too, so that rows have the numbers that a spreadsheet shows. */
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_term_func(&parser, is_row_end);
    csv_set_space_func(&parser, is_space);
    bool whole = true;
    /* Line by line, as each of CRLF, LF and CR must end one row. */
    while (*text && whole && !reader->error.kind) {
        size_t length = strcspn(text, "\r\n");
        whole = csv_parse(&parser, text, length, take_cell, end_row, reader) == length &&
                csv_parse(&parser, "\n", 1, take_cell, end_row, reader) == 1;
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (!whole)
        error_no_memory(&reader->error);
    else if (csv_fini(&parser, NULL, NULL, NULL) != 0 && !reader->error.kind)
        error_set(&reader->error, ERROR_INVALID, "a closing quote is missing");
    csv_free(&parser);
    drop_cells(reader);
}

static bool check_names(const struct camera_list *list, struct error *error)
{
    char(*names)[NAME_SIZE] = calloc(list->count, sizeof *names);
    if (!names)
        return error_no_memory(error);
    bool distinct = true;
    for (int i = 0; distinct && i < list->count; i++) {
        if (!candidate_file_name(&list->items[i], names[i]))
            names[i][0] = '\0';
        for (int j = 0; distinct && names[i][0] && j < i; j++)
            if (strcmp(names[i], names[j]) == 0)
                distinct = error_set(error, ERROR_INVALID,
                                     "rows %d and %d would both be %s.conf; rename one",
                                     list->items[j].row, list->items[i].row, names[i]);
    }
    free(names);
    return distinct;
}

bool camera_list_parse(const char *text, const char *origin, const struct candidate *common,
                       struct camera_list *out, struct error *error)
{
    if (!(out->items = calloc(CONFIG_MAX_CAMERAS, sizeof *out->items)))
        return error_no_memory(error);
    /* The separator is the one under which a header appears. */
    struct list_reader reader = {0};
    for (const char *separator = ",;\t|"; *separator && !reader.column_count; separator++) {
        reader = (struct list_reader){origin, common, out, .row = 1};
        read_rows(&reader, skip_byte_order_mark(text), *separator);
    }
    if (!reader.column_count)
        return error_set(error, ERROR_INVALID,
                         "there is no header; start with a row such as "
                         "address,name,username,password");
    if (reader.error.kind)
        return error_set(error, ERROR_INVALID, "row %d: %s", reader.row, reader.error.message);
    if (!out->count)
        return error_set(error, ERROR_INVALID, "there is no camera under the header");
    return check_names(out, error);
}

static char *decode(char *bytes, size_t size, const char *encoding, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_set(error, ERROR_INVALID, "the encoding is unknown; `iconv --list` names them all");
        return NULL;
    }
    size_t room = 4 * size;
    char *text = calloc(room + 1, 1), *end = text;
    bool decoded = text && iconv(converter, &bytes, &size, &end, &room) != (size_t)-1 &&
                   end == text + strlen(text);
    iconv_close(converter);
    if (decoded)
        return text;
    error_set(error, ERROR_INVALID,
              "this is not text in %s; save it as \"CSV UTF-8\", or name its encoding, as in "
              "--encoding windows-1252",
              encoding);
    free(text);
    return NULL;
}

bool camera_list_read(const char *path, const char *encoding, const struct candidate *common,
                      struct camera_list *out, struct error *error)
{
    size_t size;
    char *bytes = file_read_bytes(path, FILE_MAX_BYTES >> 20, &size, error);
    if (bytes && !encoding)
        encoding = xmlGetCharEncodingName(xmlDetectCharEncoding((xmlChar *)bytes, (int)size));
    char *text = bytes ? decode(bytes, size, encoding ? encoding : "UTF-8", error) : NULL;
    bool read = text && camera_list_parse(text, path, common, out, error);
    free(bytes);
    free(text);
    return read || error_set(error, ERROR_INVALID, "%s: %s", path, error->message);
}

void camera_list_free(struct camera_list *list)
{
    for (int i = 0; i < list->count; i++)
        candidate_clear(&list->items[i]);
    free(list->items);
}
