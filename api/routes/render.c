#include "api/routes/render.h"

#include "api/image/blackout.h"
#include "api/image/flow.h"
#include "api/image/overlay.h"
#include "api/json/records.h"
#include "base/text.h"
#include "config/values/values.h"

#include <libavutil/common.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_SIDE = 16,
    MAX_SIDE = 8192
};

#define BOUNDARY "vigil-frame-7c1e9a40d3b85f26"

static const struct {
    const char *type;
    enum view_kind view;
    bool (*encode)(const struct image *image, struct encoded *out, struct error *error);
} products[] = {
    [PRODUCT_TRACKS] = {.type = "application/json"},
    [PRODUCT_SNAPSHOT] = {"image/jpeg", VIEW_FRAME, jpeg_encode},
    [PRODUCT_FRAME] = {"multipart/form-data; boundary=" BOUNDARY, VIEW_FRAME, jpeg_encode},
    [PRODUCT_BACKGROUND] = {"image/jpeg", VIEW_BACKGROUND, jpeg_encode},
    [PRODUCT_MASK] = {"image/png", VIEW_MASK, png_encode},
    [PRODUCT_FLOW_PICTURE] = {"image/png", VIEW_FLOW, flow_encode_picture},
    [PRODUCT_FLOW_FIELD] = {"application/octet-stream", VIEW_FLOW, flow_encode_field},
    [PRODUCT_DISPARITY] = {"image/png", VIEW_DISPARITY, png_encode},
};

const char *product_type(enum product product)
{
    return products[product].type;
}

static bool parse_layers(const struct request_target *target, uint16_t *out, struct error *error)
{
    enum {
        TRACKS = OVERLAY_OBJECTS | OVERLAY_TRAILS | OVERLAY_POINTS
    };
    static const char *const names[] = {"objects", "boxes",    "trails", "points",
                                        "tracks",  "rejected", "mask",   "rules",
                                        "zones",   "all",      "none"};
    static const unsigned layers[] = {
        OVERLAY_OBJECTS, OVERLAY_OBJECTS, OVERLAY_TRAILS, OVERLAY_POINTS, TRACKS, OVERLAY_REJECTED,
        OVERLAY_MASK,    OVERLAY_RULES,   OVERLAY_RULES,  OVERLAY_ALL,    0};
    const char *text = target_value(target, "overlay");
    bool on;
    if (text && parse_switch(text, &on, error)) {
        *out = on ? TRACKS | OVERLAY_RULES : 0;
        return true;
    }
    unsigned chosen = 0;
    if (!target_choices(target, "overlay", names, FF_ARRAY_ELEMS(names), &chosen, error))
        return false;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(names); i++)
        *out |= chosen >> i & 1 ? layers[i] : 0;
    return true;
}

bool render_parse(const struct request *request, enum product product, struct variant *out,
                  struct error *error)
{
    int64_t width = MAX_SIDE;
    *out = (struct variant){.product = product};
    snprintf(out->camera, sizeof out->camera, "%s", request->camera ? request->camera : "");
    if (!target_integer(&request->target, "width", MIN_SIDE, MAX_SIDE, &width, error))
        return false;
    out->width = width;
    return parse_layers(&request->target, &out->layers, error);
}

struct view_request render_plan(const struct variant *variant, int full_width, int full_height)
{
    int width = FFMIN(variant->width, full_width);
    return (struct view_request){
        .kind = products[variant->product].view,
        .width = width,
        .height = FFMAX(1, (width * full_height + full_width / 2) / full_width),
        .with_mask = variant->layers & OVERLAY_MASK,
    };
}

static bool is_computed(enum view_kind kind)
{
    return kind == VIEW_FLOW || kind == VIEW_DISPARITY;
}

bool render_read_view(struct server *server, const char *camera, struct view_request wanted,
                      double deadline_s, struct camera_view *out, struct error *error)
{
    struct semaphore *semaphore =
        &server->semaphores[is_computed(wanted.kind) ? SEMAPHORE_COMPUTE : SEMAPHORE_VIEW];
    *out = (struct camera_view){0};
    if (!semaphore_acquire(semaphore, deadline_s, error))
        return false;
    wanted.timeout_s = deadline_s - clock_monotonic_s();
    bool ok = server->cameras.read_view(server->cameras.context, camera, &wanted, out, error);
    semaphore_release(semaphore);
    return ok;
}

void render_free_view(struct server *server, struct camera_view *view)
{
    image_free(&view->image);
    image_free(&view->mask);
    if (view->tracks)
        server->cameras.release_tracks(server->cameras.context, view->tracks);
}

bool render_black_out(struct server *server, const char *camera, float hidden_flow,
                      struct image *image, struct error *error)
{
    struct rule *rules = NULL;
    int count;
    bool ok = server->cameras.list_rules(server->cameras.context, camera, &rules, &count, error) &&
              blackout_draw(image, rules, count, hidden_flow, error);
    free(rules);
    return ok;
}

static bool draw_overlay(struct server *server, const struct variant *variant,
                         struct camera_view *view, struct error *error)
{
    struct rule *rules = NULL;
    struct overlay overlay = {
        .layers = variant->layers, .tracks = view->tracks, .mask = &view->mask};
    if (variant->layers & OVERLAY_RULES &&
        !server->cameras.list_rules(server->cameras.context, variant->camera, &rules,
                                    &overlay.rule_count, error))
        return false;
    overlay.rules = rules;
    overlay_draw(&view->image, &overlay);
    free(rules);
    return true;
}

/* Replaces the picture in `file` by a form that holds it. Frees the picture after a failure too. */
static bool attach_tracks(const struct tracks *tracks, struct encoded *file, struct error *error)
{
#define PART "--" BOUNDARY "\r\nContent-Disposition: form-data; name="
    char *tracks_text = json_print(tracks_json(tracks));
    if (!tracks_text) {
        free(file->bytes);
        return error_no_memory(error);
    }
    AVBPrint form;
    av_bprint_init(&form, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&form, PART "\"tracks\"\r\nContent-Type: application/json\r\n\r\n%s\r\n",
               tracks_text);
    av_bprintf(&form,
               PART "\"picture\"; filename=\"snapshot.jpg\"\r\nContent-Type: image/jpeg\r\n\r\n");
    av_bprint_append_data(&form, (const char *)file->bytes, file->size);
    av_bprintf(&form, "\r\n--" BOUNDARY "--\r\n");
    free(tracks_text);
    free(file->bytes);
    file->bytes = (uint8_t *)text_finish(&form, &file->size);
    return file->bytes || error_no_memory(error);
}

static bool make_picture(const struct cache_request *request, struct rendering *out,
                         struct error *error)
{
    struct server *server = request->context;
    const struct variant *variant = &request->variant;
    struct camera_view view;
    struct view_request wanted =
        render_plan(variant, request->newest->width, request->newest->height);
    if (!render_read_view(server, variant->camera, wanted, request->deadline_s, &view, error))
        return false;
    out->frame = view.tracks->frame;
    out->time = view.tracks->time;
    struct semaphore *semaphore =
        &server->semaphores[is_computed(wanted.kind) ? SEMAPHORE_COMPUTE : SEMAPHORE_ENCODE];
    bool ok = semaphore_acquire(semaphore, request->deadline_s, error);
    if (ok) {
        float hidden_flow = variant->product == PRODUCT_FLOW_PICTURE ? FLOW_UNKNOWN : 0;
        ok = (!is_computed(wanted.kind) ||
              render_black_out(server, variant->camera, hidden_flow, &view.image, error)) &&
             draw_overlay(server, variant, &view, error) &&
             products[variant->product].encode(&view.image, &out->file, error) &&
             (variant->product != PRODUCT_FRAME || attach_tracks(view.tracks, &out->file, error));
        semaphore_release(semaphore);
    }
    render_free_view(server, &view);
    return ok;
}

static bool make_tracks(const struct cache_request *request, struct rendering *out,
                        struct error *error)
{
    out->frame = request->newest->frame;
    out->time = request->newest->time;
    out->file.bytes = (uint8_t *)json_print_line(tracks_json(request->newest), &out->file.size);
    return out->file.bytes || error_no_memory(error);
}

struct rendering *render(struct server *server, const struct variant *variant,
                         const struct tracks *newest, double deadline_s, struct error *error)
{
    struct cache_request request = {
        .variant = *variant,
        .newest = newest,
        .deadline_s = deadline_s,
        .make = variant->product == PRODUCT_TRACKS ? make_tracks : make_picture,
        .context = server,
    };
    request.variant.privacy = newest->privacy;
    request.variant.width = FFMIN(variant->width, newest->width);
    return cache_get(&server->cache, &request, error);
}
