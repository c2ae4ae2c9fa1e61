/* A template filled in with a message's values, each escaped for the template's content type. */
#pragma once

#include "daemon/notify/target/message.h"

#include <curl/curl.h>

/* For the caller to free(); NULL when out of memory. */
char *body_fill(struct span template, enum template_syntax syntax, const struct message *message);

/* Adds the fields of a SYNTAX_PARTS template to a form. False when out of memory. */
bool body_fill_form(curl_mime *form, const char *template, const struct message *message);

/* Makes the part a JPEG file, with a name that ends in .jpg. */
bool body_attach(curl_mimepart *part, const struct encoded *picture, const struct message *message);

enum {
    PICTURE_NAME_SIZE = NAME_SIZE + 32
};
void body_picture_name(const struct message *message, char name[PICTURE_NAME_SIZE]);
