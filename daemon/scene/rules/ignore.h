/* What an ignored area does to an object. */
#pragma once

#include "config/settings.h"

/* Whether an object with this box raises nothing. */
bool ignore_hides(const struct rule *area, struct box box);
