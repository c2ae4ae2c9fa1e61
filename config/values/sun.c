#include "config/values/sun.h"

#include "base/text.h"

#include <math.h>

static const double DAY_S = 86400, DEGREE = M_PI / 180;
static const double J2000 = 946728000; /* noon of 1 January 2000, in Unix time */
/* The sun's centre when its upper edge shows through the air. */
static const double HORIZON = -0.833 * DEGREE;

static bool scan_coordinate(const char **cursor, const char *positive, const char *negative,
                            double limit, double *out)
{
    if (!scan_number(cursor, out))
        return false;
    scan_literal(cursor, "°");
    if (*out >= 0 && !scan_literal(cursor, positive) && scan_literal(cursor, negative))
        *out = -*out;
    return fabs(*out) <= limit;
}

bool location_parse(const char *text, struct location *out, struct error *error)
{
    struct location location = {0};
    if (!at_end(text)) {
        bool read = scan_coordinate(&text, "N", "S", 90, &location.latitude);
        read = read && (scan_literal(&text, ",") || skip_blanks(text) > text) &&
               scan_coordinate(&text, "E", "W", 180, &location.longitude);
        if (!read || !at_end(text) || !location_is_known(&location))
            return error_set(error, ERROR_INVALID,
                             "expected the latitude and then the longitude in decimal degrees, "
                             "such as 52.52, 13.40 or 33.9 S, 70.6 W");
    }
    *out = location;
    return true;
}

bool location_is_known(const struct location *location)
{
    return location->latitude != 0 || location->longitude != 0;
}

/* The sunrise equation, with the Earth's orbit to second order. */
struct daylight daylight_at(const struct location *location, double noon)
{
    double east_days = location->longitude / 360;
    double mean_noon_days = floor((noon - J2000) / DAY_S + east_days + 0.5) - east_days;
    double anomaly = (357.5291 + 0.98560028 * mean_noon_days) * DEGREE;
    double perihelion = (282.9372 + 4.71e-5 * mean_noon_days) * DEGREE;
    double ecliptic_longitude =
        anomaly + perihelion + (1.9148 * sin(anomaly) + 0.02 * sin(2 * anomaly)) * DEGREE;
    double transit = J2000 + DAY_S * (mean_noon_days + 0.0053 * sin(anomaly) -
                                      0.0069 * sin(2 * ecliptic_longitude));
    double declination = asin(sin(ecliptic_longitude) * sin(23.44 * DEGREE));
    double latitude = location->latitude * DEGREE;
    double cosine =
        (sin(HORIZON) - sin(latitude) * sin(declination)) / (cos(latitude) * cos(declination));
    /* A solar day is up to half a minute longer than 24 hours. */
    double half_s = cosine <= -1 ? DAY_S / 2 + 60 : acos(fmin(cosine, 1)) / (2 * M_PI) * DAY_S;
    return (struct daylight){transit - half_s, transit + half_s};
}
