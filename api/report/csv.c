#include "api/report/csv.h"

#include "base/records.h"
#include "base/text.h"

#include <string.h>

void csv_begin(AVBPrint *out, const char *columns)
{
    av_bprintf(out, "\xEF\xBB\xBF%s\r\n", columns);
}

static bool is_formula(const char *cell)
{
    cell += strspn(cell, " \t\r\n\"");
    return *cell && strchr("=+-@", *cell);
}

void csv_text(AVBPrint *out, const char *text)
{
    text = text ? text : "";
    if (!strpbrk(text, ",;\"\t\r\n")) {
        if (is_formula(text))
            av_bprint_chars(out, '\'', 1);
        av_bprint_append_data(out, text, strlen(text));
        av_bprint_chars(out, ',', 1);
        return;
    }
    av_bprint_chars(out, '"', 1);
    for (const char *at = text; *at; at++) {
        /* In many countries a spreadsheet splits at semicolons, and then misreads the quotes. */
        if ((at == text || strchr(";\t\r\n", at[-1])) && is_formula(at))
            av_bprint_chars(out, '\'', 1);
        av_bprint_chars(out, *at, *at == '"' ? 2 : 1);
    }
    av_bprint_append_data(out, "\",", 2);
}

void csv_classes(AVBPrint *out, unsigned classes)
{
    char names[64] = "";
    for (enum object_class each = CLASS_UNKNOWN; each < CLASS_COUNT; each++)
        if (classes >> each & 1)
            av_strlcatf(names, sizeof names, "%s%s", names[0] ? " " : "", class_names[each]);
    csv_text(out, names);
}

void csv_end_row(AVBPrint *out)
{
    out->len--;
    av_bprint_append_data(out, "\r\n", 2);
}
