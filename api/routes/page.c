/* The web page's files. */
#include "api/embedded.h"
#include "api/routes/routes.h"

#include <string.h>

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'";

static const char *content_type(const char *name)
{
    const char *extension = strrchr(name, '.');
    if (strcmp(extension, ".js") == 0)
        return "text/javascript; charset=utf-8";
    if (strcmp(extension, ".css") == 0)
        return "text/css; charset=utf-8";
    return strcmp(extension, ".svg") == 0 ? "image/svg+xml" : "text/html; charset=utf-8";
}

bool get_page(struct request *request, struct error *error)
{
    const char *name = request->target.part_count ? request->target.parts[1] : "index.html";
    const struct embedded_file *file = embedded_web;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name)
        return error_set(error, ERROR_NOT_FOUND, "the page has no such file");
    const char *known = request_header(request, "If-None-Match");
    if (known && strstr(known, file->digest))
        request->status = MHD_HTTP_NOT_MODIFIED;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(file->size, (void *)file->bytes, MHD_RESPMEM_PERSISTENT);
    if (!reply_response(request, response, content_type(name), file->size, error))
        return false;
    reply_header(request, "ETag", "\"%s\"", file->digest);
    reply_header(request, "Cache-Control", "no-cache");
    reply_header(request, "Content-Security-Policy", "%s", policy);
    reply_header(request, "Referrer-Policy", "no-referrer");
    return true;
}
