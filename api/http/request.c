#include "api/http/request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->http, MHD_HEADER_KIND, name);
}

json_t *request_json(const struct request *request, struct error *error)
{
    const char *text = request->body ? request->body : "";
    size_t skip = request->body_size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t problem;
    errno = 0; /* jansson reports a failed allocation as a mistake in the text */
    json_t *json =
        json_loadb(text + skip, request->body_size - skip, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(json))
        return json;
    if (json)
        error_set(error, ERROR_INVALID, "the body must be a JSON object");
    else if (errno == ENOMEM)
        error_no_memory(error);
    else
        error_set(error, ERROR_INVALID, "the body is not JSON: %s (line %d, column %d)",
                  problem.text, problem.line, problem.column);
    json_decref(json);
    return NULL;
}

bool request_points(const json_t *array, const char *name, struct point *out, int capacity,
                    int *count, struct error *error)
{
    if (!json_is_array(array))
        return error_set(error, ERROR_INVALID, "%s: expected a list of [x, y] points", name);
    if (json_array_size(array) > (size_t)capacity)
        return error_set(error, ERROR_TOO_LARGE, "%s: more than %d points", name, capacity);
    *count = json_array_size(array);
    for (int i = 0; i < *count; i++) {
        double x, y;
        if (json_unpack(json_array_get(array, i), "[FF!]", &x, &y) != 0)
            return error_set(error, ERROR_INVALID, "%s: point %d is not a pair of numbers [x, y]",
                             name, i + 1);
        if (x < 0 || x > 1 || y < 0 || y > 1)
            return error_set(
                error, ERROR_INVALID,
                "%s: point %d (%g, %g) is outside the picture; x and y run from 0 to 1", name,
                i + 1, x, y);
        out[i] = (struct point){x, y};
    }
    return true;
}

bool reply_response(struct request *request, struct MHD_Response *response, const char *type,
                    uint64_t size, struct error *error)
{
    if (request->response)
        MHD_destroy_response(request->response);
    request->response = response;
    request->response_bytes = size;
    request->lost_header = false;
    if (!response)
        return error_no_memory(error);
    if (type)
        reply_header(request, "Content-Type", "%s", type);
    return true;
}

bool reply_bytes(struct request *request, const char *type, void *bytes, size_t size,
                 struct error *error)
{
    struct MHD_Response *response =
        bytes ? MHD_create_response_from_buffer_with_free_callback(size, bytes, free) : NULL;
    if (!response)
        free(bytes);
    return reply_response(request, response, type, size, error);
}

bool reply_json(struct request *request, json_t *json, struct error *error)
{
    if (request->status == MHD_HTTP_OK && json_object_size(request->elsewhere))
        json_put(&json, "elsewhere", json_incref(request->elsewhere));
    size_t size;
    char *text = json_print_line(json, &size);
    return reply_bytes(request, "application/json", text, size, error);
}

bool reply_done(struct request *request, struct error *error)
{
    return reply_json(request, json_pack("{ss}", "status", "ok"), error);
}

bool reply_nothing(struct request *request, struct error *error)
{
    request->status = MHD_HTTP_NO_CONTENT;
    return reply_response(request, MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT),
                          NULL, 0, error);
}

void reply_header(struct request *request, const char *name, const char *format, ...)
{
    char value[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    if (request->response && !MHD_add_response_header(request->response, name, value))
        request->lost_header = true;
}

void reply_refusal(struct request *request, unsigned status, const char *code, const char *message)
{
    request->status = status;
    reply_json(request,
               json_pack("{s{ss so}}", "error", "code", code, "message", json_text(message)), NULL);
}

void reply_error(struct request *request, const struct error *error)
{
    static const struct {
        unsigned status;
        const char *code;
    } kinds[] = {
        [ERROR_NONE] = {500, "failed"},
        [ERROR_INVALID] = {400, "invalid"},
        [ERROR_NOT_FOUND] = {404, "not_found"},
        [ERROR_CONFLICT] = {409, "conflict"},
        [ERROR_STALE] = {412, "stale"},
        [ERROR_TOO_LARGE] = {413, "too_large"},
        [ERROR_UNAVAILABLE] = {503, "unavailable"},
        [ERROR_DELAYED] = {503, "unavailable"},
        [ERROR_FAILED] = {500, "failed"},
    };
    reply_refusal(request, kinds[error->kind].status, kinds[error->kind].code, error->message);
    if (kinds[error->kind].status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, "Retry-After", "1");
}
