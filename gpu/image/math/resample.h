/* Area resampling. Along one axis, lengths are counted in 1 / (from_size * to_size) of the whole,
 * so a source sample is to_size long, a target sample is from_size long, and overlaps are exact. */
#pragma once

#include "gpu/image/image.h"
#include "gpu/runtime/math/lanes.h"

/* How much of a target sample is covered by the source sample that starts `start` after it. */
LANE_FN lane_i resample_overlap(lane_i start, int from_size, int to_size)
{
    return clamp_i(start + to_size, 0, from_size) - clamp_i(start, 0, from_size);
}

LANE_FN lane_i resample_level(const struct plane_resample *job, lane_f average)
{
    return round_to_int(clamp_f(average * job->gain + job->bias, 0, 255));
}

/* What turns a sum of overlaps times samples into an average. */
LANE_FN float resample_scale(const struct plane_resample *job)
{
    return 1.0F / ((float)job->from.width * (float)job->from.height);
}

LANE_FN bool resample_keeps_size(const struct plane_resample *job)
{
    return job->from.width == job->to.width && job->from.height == job->to.height;
}
