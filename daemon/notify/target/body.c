#include "daemon/notify/target/body.h"

#include "config/files/ini.h"

#include <libavutil/base64.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool append_escaped(AVBPrint *out, const char *text, enum template_syntax syntax)
{
    if (syntax == SYNTAX_XML) {
        av_bprint_escape(out, text, NULL, AV_ESCAPE_MODE_XML,
                         AV_ESCAPE_FLAG_XML_SINGLE_QUOTES | AV_ESCAPE_FLAG_XML_DOUBLE_QUOTES);
    } else if (syntax == SYNTAX_JSON) {
        char *array = json_print(json_pack("[s]", text));
        if (!array)
            return false;
        /* The quotes are the template's own. */
        av_bprint_append_data(out, array + strlen("[\""), strlen(array) - strlen("[\"\"]"));
        free(array);
    } else if (syntax == SYNTAX_QUERY) {
        char *encoded = curl_easy_escape(NULL, text, 0);
        if (!encoded)
            return false;
        av_bprintf(out, "%s", encoded);
        curl_free(encoded);
    } else {
        av_bprintf(out, "%s", text);
    }
    return true;
}

static bool append_picture(AVBPrint *out, const struct encoded *picture,
                           enum template_syntax syntax)
{
    int size = AV_BASE64_SIZE((int)picture->size);
    char *text = malloc(size);
    bool done = text && av_base64_encode(text, size, picture->bytes, (int)picture->size) &&
                append_escaped(out, text, syntax);
    free(text);
    return done;
}

char *body_fill(struct span template, enum template_syntax syntax, const struct message *message)
{
    /* An editor's last line end would become part of the last value. */
    while (syntax == SYNTAX_QUERY && span_length(template) && strchr("\r\n", template.end[-1]))
        template.end--;
    AVBPrint out;
    av_bprint_init(&out, 0, AV_BPRINT_SIZE_UNLIMITED);
    bool whole = true;
    struct span literal;
    for (int value; template_next(&template, &literal, &value);) {
        av_bprint_append_data(&out, literal.start, span_length(literal));
        if (value == VALUE_PICTURE)
            whole &= !message->picture.bytes || append_picture(&out, &message->picture, syntax);
        else if (value >= 0 && value < VALUE_COUNT)
            whole &= append_escaped(&out, message_value(message, value), syntax);
    }
    char *text = text_finish(&out, NULL);
    if (whole)
        return text;
    free(text);
    return NULL;
}

void body_picture_name(const struct message *message, char name[PICTURE_NAME_SIZE])
{
    const struct event *event = &message->entry->event;
    snprintf(name, PICTURE_NAME_SIZE, "%s-%" PRId64 ".jpg", event->camera, event->id);
}

bool body_attach(curl_mimepart *part, const struct encoded *picture, const struct message *message)
{
    char name[PICTURE_NAME_SIZE];
    body_picture_name(message, name);
    return !curl_mime_data(part, (const char *)picture->bytes, picture->size) &&
           !curl_mime_type(part, "image/jpeg") && !curl_mime_filename(part, name);
}

/* A receiver that wants a file, as Telegram's sendPhoto does, would refuse a form without one. */
static bool fill_file(curl_mimepart *part, const struct message *message)
{
    if (message->picture.bytes)
        return body_attach(part, &message->picture, message);
    struct encoded card = {0};
    bool done = message_card("no picture", &card) && body_attach(part, &card, message);
    free(card.bytes);
    return done;
}

static bool fill_field(curl_mimepart *part, const struct ini_line *line,
                       const struct message *message)
{
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)span_length(line->word), line->word.start);
    if (curl_mime_name(part, name))
        return false;
    struct span rest = line->rest, literal;
    int value;
    if (template_next(&rest, &literal, &value) && value == VALUE_PICTURE)
        return fill_file(part, message);
    char *text = body_fill(line->rest, SYNTAX_PARTS, message);
    bool done = text && !curl_mime_data(part, text, CURL_ZERO_TERMINATED);
    free(text);
    return done;
}

bool body_fill_form(curl_mime *form, const char *template, const struct message *message)
{
    for (struct ini_line line = ini_start(template); ini_next(&line);)
        if (line.kind == INI_SETTING && !fill_field(curl_mime_addpart(form), &line, message))
            return false;
    return true;
}
