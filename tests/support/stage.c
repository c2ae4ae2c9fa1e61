#include "tests/support/stage.h"

#include "config/files/document.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

static const double FRAME_S = 0.1;

struct stage stage;
static struct rules *rules;
static struct event_book *book;
static uint32_t last_id;

void stage_configure(const char *text)
{
    static struct camera_settings settings;
    struct problems problems = {0};
    camera_settings_init(&settings);
    if (!document_read(&(struct document){DOCUMENT_SOURCELESS, "stage", NULL, &settings, &problems,
                                          NULL, NULL},
                       text))
        fail_msg("%s", problems.text);
    if (!rules) {
        rules = rules_create();
        book = event_book_create();
    }
    assert_true(rules && book);
    assert_true(rules_configure(rules, &settings, book));
}

int stage_teardown(void **state)
{
    (void)state;
    rules_destroy(rules);
    event_book_destroy(book);
    rules = NULL;
    book = NULL;
    memset(&stage, 0, sizeof stage);
    return 0;
}

void stage_place(struct scene_object *object, float x, float y)
{
    struct box *box = &object->record.box;
    box->x = x - box->width / 2;
    box->y = y - box->height;
}

struct scene_object *stage_enter(float x, float y)
{
    struct scene_object *object = &stage.objects[stage.object_count++];
    *object = (struct scene_object){.record = {.id = ++last_id, .box = {0, 0, 0.04F, 0.2F}},
                                    .travelled = true,
                                    .visible = true};
    stage_place(object, x, y);
    return object;
}

static void run_frame(void)
{
    stage.time.monotonic_s += FRAME_S;
    stage.time.label += FRAME_S;
    for (int i = 0; i < stage.object_count; i++) {
        struct scene_object *object = &stage.objects[i];
        object->record.age_s += FRAME_S;
        object->still_s = object->moving ? 0 : object->still_s + FRAME_S;
    }
    event_book_begin_frame(book, stage.time, 0);
    struct rules_input input = {stage.time,         2,           stage.objects,
                                stage.object_count, &stage.flow, stage.flow_count,
                                stage.damaged};
    scene_apply_findings(rules_update(rules, &input), stage.objects, stage.object_count, book);
    const struct event_change *changes;
    int count = event_book_end_frame(book, &changes);
    for (int i = 0; i < count; i++) {
        assert_in_range(changes[i].key, 1, COUNT_OF(stage.events));
        stage.events[changes[i].key - 1] = changes[i].event;
        if (changes[i].phase == EVENT_STARTED)
            stage.leads_s[changes[i].key - 1] = changes[i].lead_s;
        stage.event_count += changes[i].phase == EVENT_STARTED;
    }
}

void stage_walk(struct scene_object *object, float x, float y, double duration_s)
{
    struct point from = box_foot(object->record.box);
    int frames = lround(duration_s / FRAME_S);
    object->moving = true;
    object->record.velocity = (struct point){(x - from.x) / duration_s, (y - from.y) / duration_s};
    for (int i = 1; i <= frames; i++) {
        stage_place(object, from.x + (x - from.x) * i / frames, from.y + (y - from.y) * i / frames);
        run_frame();
    }
    object->moving = false;
    object->record.velocity = (struct point){0};
}

void stage_wait(double duration_s)
{
    for (long i = lround(duration_s / FRAME_S); i > 0; i--)
        run_frame();
}

int stage_count(enum event_type type, const char *rule)
{
    int count = 0;
    for (int i = 0; i < stage.event_count; i++)
        count += stage.events[i].type == type && strcmp(stage.events[i].rule, rule) == 0;
    return count;
}
