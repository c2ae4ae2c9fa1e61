/* A browser streams a file to disk only from a link, which cannot send a header. So a script first
 * asks for a pass: a cookie that opens one address in its caller's name, and nothing else. */
#pragma once

#include "api/http/request.h"

/* Adds the pass for a GET of this request's address to the reply. */
bool download_pass_issue(struct request *request, struct error *error);

/* Whether the request has a valid one, which then gives request->caller but for its address. */
bool download_pass_accept(struct request *request);
