/* The constants of dense flow's filters. */
#include <math.h>

#include "gpu/flow/flow.h"

/* 2 * radius + 1 weights that add up to 1. */
static void gaussian(double sigma, int radius, float *weights)
{
    double sum = 0;
    for (int i = -radius; i <= radius; i++)
        sum += exp(-i * i / (2 * sigma * sigma));
    for (int i = -radius; i <= radius; i++)
        weights[radius + i] = (float)(exp(-i * i / (2 * sigma * sigma)) / sum);
}

static double smoothing_sigma(float scale)
{
    return (1 / (double)scale - 1) / 2;
}

int flow_smoothing_radius(float scale)
{
    int radius = (int)lrint(5 * smoothing_sigma(scale)) / 2;
    return radius > 1 ? radius : 1;
}

void flow_smoothing_taps(float scale, float *taps)
{
    /* Full size is smoothed with 1, 2, 1. */
    double sigma = scale < 1 ? smoothing_sigma(scale) : sqrt(0.5 / log(2));
    int radius = flow_smoothing_radius(scale);
    taps[0] = taps[2 * radius + 2] = 0;
    gaussian(sigma, radius, taps + 1);
}

struct polynomial_fit flow_fit(const struct vision_flow_params *params)
{
    /* Over three pixels, this width gives Scharr's weights of 3, 10, 3. */
    bool lk = params->method == VISION_FLOW_LK;
    double sigma = lk ? sqrt(0.5 / log(10.0 / 3)) : params->sigma, second = 0, fourth = 0;
    struct polynomial_fit fit = {.radius = lk ? FIT_LK_RADIUS : params->radius};
    float weights[2 * FIT_MAX_RADIUS + 1] = {0};
    gaussian(sigma, fit.radius, weights);
    for (int i = 0; i <= fit.radius; i++) {
        fit.plain[i] = weights[fit.radius + i];
        fit.first[i] = fit.plain[i] * (float)i;
        fit.second[i] = fit.first[i] * (float)i;
        second += 2.0 * fit.second[i];
        fourth += 2.0 * fit.second[i] * i * i;
    }
    /* Under these weights 1, x, y, x * x - second, y * y - second and x * y are orthogonal, so each
     * coefficient is one correlation over that function's squared length. */
    fit.slope_scale = (float)(1 / second);
    fit.curve_scale = (float)(1 / (fourth - second * second));
    fit.curve_offset = (float)(-second / (fourth - second * second));
    fit.cross_scale = (float)(1 / (second * second));
    return fit;
}

void flow_window(const struct vision_flow_params *params, struct iterate_args *out)
{
    out->radius = params->window / 2;
    out->gaussian = params->gaussian_window;
    gaussian(params->gaussian_window ? 0.3 * out->radius : INFINITY, out->radius,
             out->weights + WINDOW_FIRST_WEIGHT);
}
