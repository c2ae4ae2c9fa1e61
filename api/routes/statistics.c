/* Counts and heat maps over a period. */
#include "api/image/overlay.h"
#include "api/json/records.h"
#include "api/routes/filters.h"
#include "api/routes/render.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Unless asked for, a wider picture shrinks by a whole factor: the grid is far coarser. */
    HEATMAP_WIDTH = 800,
};

/* The buckets start at `since`, and the last is cut at `until`. */
struct camera_counts {
    struct count_query query;
    double until, step_s;
    double edges[MAX_COUNT_BUCKETS + 1];
    json_t *reply; /* NULL once memory has run out */
};

static bool parse_count_query(const struct request *request, struct camera_counts *out,
                              struct error *error)
{
    const char *step = target_value(&request->target, "step");
    double since;
    out->step_s = HOUR_S;
    if (!parse_period(request, DAY_S, &since, &out->until, error) ||
        !parse_event_subject(&request->target, &out->query.events, error))
        return false;
    if (step && !parse_duration(step, &out->step_s, error))
        return error_prefix(error, "step");
    if (out->step_s < 1)
        return error_set(error, ERROR_INVALID, "step: expected at least 1s");
    double buckets = fmax(1, ceil((out->until - since - 1e-4) / out->step_s));
    if (buckets > MAX_COUNT_BUCKETS)
        return refuse_bucket_count(error);
    for (int i = 0; i <= buckets; i++)
        out->edges[i] = fmin(since + i * out->step_s, out->until);
    out->query.bucket_count = buckets;
    out->query.edges = out->edges;
    out->query.events.types = 1U << EVENT_LINE | 1U << EVENT_MOTION | 1U << EVENT_ENTER;
    return true;
}

static json_t *zeros_json(int count)
{
    json_t *list = json_array(), *zero = json_integer(0);
    for (int i = 0; i < count; i++)
        json_push(&list, json_incref(zero));
    json_decref(zero);
    return list;
}

/* The rule's entry in the reply, added when it is new; NULL without memory. */
static json_t *rule_counts(json_t *reply, const char *name, bool line, int buckets)
{
    json_t *group = json_object_get(reply, line ? "lines" : "zones");
    if (!json_object_get(group, name))
        json_object_set_new(
            group, name,
            line ? json_pack("{si s{} so so}", "total", 0, "classes",
                             crossing_names[CROSSING_LEFT_TO_RIGHT], zeros_json(buckets),
                             crossing_names[CROSSING_RIGHT_TO_LEFT], zeros_json(buckets))
                 : json_pack("{si s{} so si so}", "total", 0, "classes", "events",
                             zeros_json(buckets), "total_entries", 0, "entries",
                             zeros_json(buckets)));
    return json_object_get(group, name);
}

static bool add_classes(json_t *totals, const struct count_series *series)
{
    bool ok = true;
    for (enum object_class class = CLASS_UNKNOWN; ok && class < CLASS_COUNT; class ++) {
        json_int_t before = json_integer_value(json_object_get(totals, class_names[class]));
        if (series->classes >> class & 1)
            ok = !json_object_set_new(totals, class_names[class],
                                      json_integer(before + series->total));
    }
    return ok;
}

static bool add_counts(json_t *reply, const struct count_series *series, int buckets)
{
    bool line = series->direction != CROSSING_NONE, entries = series->type == EVENT_ENTER;
    json_t *counts = rule_counts(reply, series->rule, line, buckets);
    const char *key = line ? crossing_names[series->direction] : entries ? "entries" : "events";
    json_t *list = json_object_get(counts, key);
    json_t *total = json_object_get(counts, entries ? "total_entries" : "total");
    json_integer_set(total, json_integer_value(total) + series->total);
    for (int i = 0; i < buckets; i++) {
        json_int_t before = json_integer_value(json_array_get(list, i));
        if (series->counts[i] &&
            json_array_set_new(list, i, json_integer(before + series->counts[i])) != 0)
            return false;
    }
    return entries || add_classes(json_object_get(counts, "classes"), series);
}

static void add_series(void *state, const struct count_series *series)
{
    struct camera_counts *self = state;
    if (*series->rule && !add_counts(self->reply, series, self->query.bucket_count)) {
        json_decref(self->reply);
        self->reply = NULL;
    }
}

static json_t *direction_names_json(const struct rule *line)
{
    json_t *json = json_object();
    for (enum crossing way = CROSSING_LEFT_TO_RIGHT; way < CROSSING_COUNT; way++)
        json_put(&json, crossing_names[way], json_text(line_direction_name(line, way)));
    return json;
}

static json_t *empty_counts_json(const char *camera, const struct camera_counts *self,
                                 const struct rule *rules, int rule_count)
{
    int buckets = self->query.bucket_count;
    json_t *times = json_array();
    for (int i = 0; i < buckets; i++)
        json_push(&times, time_json(self->edges[i]));
    json_t *json = json_pack("{ss so so so so s{} s{}}", "camera", camera, "since",
                             time_json(self->edges[0]), "until", time_json(self->until), "step",
                             time_json(self->step_s), "times", times, "lines", "zones");
    bool ok = true;
    for (const struct rule *rule = rules; ok && rule < rules + rule_count; rule++) {
        if (rule->kind == RULE_ZONE)
            ok = rule_counts(json, rule->name, false, buckets);
        else if (rule->kind == RULE_LINE)
            ok = !json_object_set_new(rule_counts(json, rule->name, true, buckets), "names",
                                      direction_names_json(rule));
    }
    if (!ok)
        json_decref(json);
    return ok ? json : NULL;
}

bool get_counts(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct camera_set camera = {0};
    struct camera_counts self = {.query.events.cameras = &camera};
    struct rule *rules = NULL;
    int rule_count = 0;
    bool ok = parse_count_query(request, &self, error) &&
              camera_set_add(&camera, request->camera, error) &&
              request->cameras->list_rules(request->cameras->context, request->camera, &rules,
                                           &rule_count, error);
    if (ok)
        self.reply = empty_counts_json(request->camera, &self, rules, rule_count);
    ok = ok && history->counts(history->context, &self.query, add_series, &self, error) &&
         reply_json(request, json_incref(self.reply), error);
    json_decref(self.reply);
    free(camera.names);
    free(rules);
    return ok;
}

/* History stays readable while its camera is down: with no background, the map lies on grey. */
static bool read_backdrop(const struct request *request, struct camera_view *out,
                          struct error *error)
{
    struct camera_status camera = {0};
    struct variant variant;
    if (!render_parse(request, PRODUCT_BACKGROUND, &variant, error) ||
        !request->cameras->camera(request->cameras->context, request->camera, &camera, error))
        return false;
    int width = camera.width ? camera.width : 1280, height = camera.width ? camera.height : 720;
    if (!target_value(&request->target, "width"))
        variant.width = width / ((width + HEATMAP_WIDTH - 1) / HEATMAP_WIDTH);
    struct view_request wanted = render_plan(&variant, width, height);
    if (camera.width &&
        render_read_view(request->server, request->camera, wanted, request->deadline_s, out, error))
        return true;
    struct image *grey = &out->image;
    if (!image_create(grey, IMAGE_YUV420, wanted.width, wanted.height, error))
        return false;
    for (int i = 0; i < 3; i++)
        memset(grey->planes[i], i ? 128 : 48,
               (size_t)image_row_bytes(grey, i) * image_rows(grey, i));
    return true;
}

static bool read_heat(const struct request *request, struct heat_grid *out, struct error *error)
{
    struct semaphore *semaphore = &request->server->semaphores[SEMAPHORE_HISTORY];
    double since, until;
    if (!parse_period(request, DAY_S, &since, &until, error) ||
        !semaphore_acquire(semaphore, request->deadline_s, error))
        return false;
    bool ok = request->history->heat(request->history->context, request->camera, since, until, out,
                                     error);
    semaphore_release(semaphore);
    return ok;
}

bool get_heatmap(struct request *request, struct error *error)
{
    struct semaphore *semaphore = &request->server->semaphores[SEMAPHORE_COMPUTE];
    struct heat_grid heat = {0};
    struct camera_view view = {0};
    struct encoded file;
    bool ok = read_heat(request, &heat, error) && read_backdrop(request, &view, error) &&
              semaphore_acquire(semaphore, request->deadline_s, error);
    if (ok) {
        overlay_heat(&view.image, heat.cells, heat.width, heat.height);
        ok = render_black_out(request->server, request->camera, 0, &view.image, error) &&
             png_encode(&view.image, &file, error) &&
             reply_bytes(request, "image/png", file.bytes, file.size, error);
        semaphore_release(semaphore);
    }
    render_free_view(request->server, &view);
    free(heat.cells);
    return ok;
}
