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
    MAX_BUCKETS = 10080, /* a week of minutes */
    /* Unless asked for, a wider picture shrinks by a whole factor: the grid is far coarser. */
    HEATMAP_WIDTH = 800,
};

static bool parse_count_query(const struct request *request, struct count_query *query,
                              struct error *error)
{
    const char *step = target_value(&request->target, "step");
    *query = (struct count_query){.camera = request->camera, .step_s = 3600};
    if (!parse_period(request, DAY_S, &query->since, &query->until, error) ||
        !target_choices(&request->target, "class", class_names, CLASS_COUNT, &query->classes,
                        error))
        return false;
    if (step && !parse_duration(step, &query->step_s, error))
        return error_prefix(error, "step");
    if (query->step_s < 1)
        return error_set(error, ERROR_INVALID, "step: expected at least 1s");
    double buckets = fmax(1, ceil((query->until - query->since - 1e-4) / query->step_s));
    if (buckets > MAX_BUCKETS)
        return error_set(error, ERROR_INVALID,
                         "that makes %.0f buckets and the limit is %d; use a longer step or a "
                         "shorter period",
                         buckets, MAX_BUCKETS);
    query->bucket_count = buckets;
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

static bool add_classes(json_t *totals, const struct count_row *row)
{
    bool ok = true;
    for (enum object_class class = CLASS_UNKNOWN; ok && class < CLASS_COUNT; class ++) {
        json_int_t before = json_integer_value(json_object_get(totals, class_names[class]));
        if (row->classes >> class & 1)
            ok =
                !json_object_set_new(totals, class_names[class], json_integer(before + row->count));
    }
    return ok;
}

static bool add_row(json_t *reply, const struct count_row *row, int buckets)
{
    if (!*row->rule || row->bucket < 0 || row->bucket >= buckets)
        return true;
    bool line = row->direction != CROSSING_NONE;
    json_t *counts = rule_counts(reply, row->rule, line, buckets);
    const char *key = line ? crossing_names[row->direction] : row->entries ? "entries" : "events";
    json_t *series = json_object_get(counts, key);
    json_t *total = json_object_get(counts, row->entries ? "total_entries" : "total");
    json_int_t before = json_integer_value(json_array_get(series, row->bucket));
    json_integer_set(total, json_integer_value(total) + row->count);
    return json_array_set_new(series, row->bucket, json_integer(before + row->count)) == 0 &&
           (row->entries || add_classes(json_object_get(counts, "classes"), row));
}

static json_t *counts_json(const struct count_query *query, const struct rule *rules,
                           int rule_count, const struct count_row *rows, int row_count)
{
    json_t *times = json_array();
    for (int i = 0; i < query->bucket_count; i++)
        json_push(&times, time_json(query->since + i * query->step_s));
    json_t *json = json_pack("{ss so so so so s{} s{}}", "camera", query->camera, "since",
                             time_json(query->since), "until", time_json(query->until), "step",
                             time_json(query->step_s), "times", times, "lines", "zones");
    bool ok = true;
    for (int i = 0; ok && i < rule_count; i++)
        ok = rules[i].kind == RULE_IGNORE ||
             rule_counts(json, rules[i].name, rules[i].kind == RULE_LINE, query->bucket_count);
    for (int i = 0; ok && i < row_count; i++)
        ok = add_row(json, &rows[i], query->bucket_count);
    if (!ok)
        json_decref(json);
    return ok ? json : NULL;
}

bool get_counts(struct request *request, struct error *error)
{
    struct count_query query;
    struct rule *rules = NULL;
    struct count_row *rows = NULL;
    int rule_count = 0, row_count = 0;
    bool ok =
        parse_count_query(request, &query, error) &&
        request->cameras->list_rules(request->cameras->context, request->camera, &rules,
                                     &rule_count, error) &&
        request->history->counts(request->history->context, &query, &rows, &row_count, error) &&
        reply_json(request, counts_json(&query, rules, rule_count, rows, row_count), error);
    free(rules);
    free(rows);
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
        ok = png_encode(&view.image, &file, error) &&
             reply_bytes(request, "image/png", file.bytes, file.size, error);
        semaphore_release(semaphore);
    }
    render_free_view(request->server, &view);
    free(heat.cells);
    return ok;
}
