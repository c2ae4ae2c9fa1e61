/* Finds how far a view is displaced, by correlating edge directions at two scales. */
#include "daemon/scene/boxes.h"
#include "daemon/scene/view.h"

static const float MIN_CORRELATION = 0.5f;
static const float MIN_GAIN = 0.15f; /* over the correlation without a shift */

/* Gradients squashed toward unit length, so that no one strong edge decides. */
struct edges {
    int width, height;
    struct point at[VIEW_SIZE];
};

struct offset {
    int x, y;
    float correlation;
};

static float mean_brightness(const struct view *view, int x, int y, int scale)
{
    float sum = 0;
    for (int row = y * scale; row < (y + 1) * scale; row++) {
        for (int column = x * scale; column < (x + 1) * scale; column++)
            sum += view->brightness[row * VIEW_WIDTH + column];
    }
    return sum / (float)(scale * scale);
}

static void find_edges(const struct view *view, hidden_blocks hidden, int scale,
                       struct edges *edges)
{
    edges->width = VIEW_WIDTH / scale - 2;
    edges->height = VIEW_HEIGHT / scale - 2;
    int count = edges->width * edges->height;
    float total = 0;
    for (int i = 0; i < count; i++) {
        int x = i % edges->width + 1, y = i / edges->width + 1;
        edges->at[i] = (struct point){
            mean_brightness(view, x + 1, y, scale) - mean_brightness(view, x - 1, y, scale),
            mean_brightness(view, x, y + 1, scale) - mean_brightness(view, x, y - 1, scale)};
        if (view_hides(hidden, x * scale, y * scale))
            edges->at[i] = (struct point){0};
        total += point_length(edges->at[i]);
    }
    float typical = total / (float)count + 0.01f;
    for (int i = 0; i < count; i++) {
        float length = point_length(edges->at[i]) + typical;
        edges->at[i] = (struct point){edges->at[i].x / length, edges->at[i].y / length};
    }
}

static float correlate(const struct edges *then, const struct edges *now, int dx, int dy)
{
    float product = 0, then_energy = 1e-6f, now_energy = 1e-6f;
    int width = then->width, height = then->height;
    for (int y = dy < 0 ? -dy : 0; y < (dy > 0 ? height - dy : height); y++) {
        for (int x = dx < 0 ? -dx : 0; x < (dx > 0 ? width - dx : width); x++) {
            struct point a = then->at[y * width + x], b = now->at[(y + dy) * width + x + dx];
            product += a.x * b.x + a.y * b.y;
            then_energy += a.x * a.x + a.y * a.y;
            now_energy += b.x * b.x + b.y * b.y;
        }
    }
    return product / sqrtf(then_energy * now_energy);
}

static struct offset search(const struct edges *then, const struct edges *now, int x, int y,
                            int reach_x, int reach_y)
{
    struct offset best = {x, y, -1};
    for (int dy = y - reach_y; dy <= y + reach_y; dy++) {
        for (int dx = x - reach_x; dx <= x + reach_x; dx++) {
            float correlation = correlate(then, now, dx, dy);
            if (correlation > best.correlation)
                best = (struct offset){dx, dy, correlation};
        }
    }
    return best;
}

/* Where the parabola through three equally spaced values peaks, relative to the middle one. */
static float peak(float before, float middle, float after)
{
    float curvature = 2 * middle - before - after;
    return curvature > 0 ? clamped((after - before) / (2 * curvature), -0.5f, 0.5f) : 0;
}

bool view_find_shift(const struct view *reference, const struct view *view, hidden_blocks hidden,
                     struct point *shift)
{
    struct edges then, now;
    find_edges(reference, hidden, 2, &then);
    find_edges(view, hidden, 2, &now);
    struct offset best = search(&then, &now, 0, 0, then.width / 3, then.height / 3);

    find_edges(reference, hidden, 1, &then);
    find_edges(view, hidden, 1, &now);
    best = search(&then, &now, 2 * best.x, 2 * best.y, 2, 2);
    if (best.correlation < greater(MIN_CORRELATION, correlate(&then, &now, 0, 0) + MIN_GAIN))
        return false;
    float x = peak(correlate(&then, &now, best.x - 1, best.y), best.correlation,
                   correlate(&then, &now, best.x + 1, best.y));
    float y = peak(correlate(&then, &now, best.x, best.y - 1), best.correlation,
                   correlate(&then, &now, best.x, best.y + 1));
    *shift = (struct point){((float)best.x + x) / VIEW_WIDTH, ((float)best.y + y) / VIEW_HEIGHT};
    return true;
}
