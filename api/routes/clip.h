/* What the routes that deal with video share. */
#pragma once

#include "api/http/request.h"

uint64_t clip_size(const struct clip *clip);

/* Reads up to `capacity` bytes of the file. Returns how many, or -1. */
ssize_t clip_read(const struct clip *clip, uint64_t position, char *out, size_t capacity);

/* The `frames` parameter. */
bool clip_parse_frames(const struct request *request, int *out, struct error *error);

/* Takes over the clip, and sends it or the Range that was asked for. */
bool reply_clip(struct request *request, struct clip *clip, struct error *error);

/* For the document of the event or incident that the path names: adds `clip_spans`, and gives each
 * moment in it its place in the clip. */
void clip_describe(const struct request *request, clip_opener *open, json_t **document);
