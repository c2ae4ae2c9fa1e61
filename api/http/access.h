/* Who may do what. */
#pragma once

#include "api/http/request.h"

/* Sets the request's caller and token. Unless they allow what `needed` does, sets the reply too and
 * returns false. */
bool access_check(struct request *request, enum role needed);
