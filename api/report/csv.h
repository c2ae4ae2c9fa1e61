/* RFC 4180 for spreadsheets. Each field is written with a comma after it, and csv_end_row() takes
 * the last one back. */
#pragma once

#include <libavutil/bprint.h>

#define CSV_TYPE "text/csv; charset=utf-8"

/* With the byte order mark, without which Excel does not read UTF-8. */
void csv_begin(AVBPrint *out, const char *columns);

/* Anybody's text, or NULL. What a spreadsheet would run as a formula gets a ' in front. */
void csv_text(AVBPrint *out, const char *text);

/* The names of a set of classes, with blanks between them. */
void csv_classes(AVBPrint *out, unsigned classes);

void csv_end_row(AVBPrint *out);
