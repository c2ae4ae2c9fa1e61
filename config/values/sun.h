/* A place on Earth, and when the sun rises and sets there. */
#pragma once

#include "base/error.h"

/* Degrees north and east. Zeroed, it is unknown. */
struct location {
    double latitude, longitude;
};

/* "52.52, 13.40", or "33.9° S 151.2° E". Empty text is unknown. */
bool location_parse(const char *text, struct location *out, struct error *error);

bool location_is_known(const struct location *location);

/* Unix times. */
struct daylight {
    double sunrise, sunset;
};

/* Of the day whose solar noon is nearest to the Unix time `noon`. Where the sun stays down, both
 * are at noon; where it stays up, each day overlaps the next. */
struct daylight daylight_at(const struct location *location, double noon);
