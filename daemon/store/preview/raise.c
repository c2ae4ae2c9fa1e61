/* The preview of a zone or a line: the replay goes through the rule and into an event book. */
#include "daemon/scene/scene.h"
#include "daemon/store/preview/trial.h"

#include <string.h>

static void add_raised(struct trial *trial, const struct event *raised)
{
    struct event event;
    memcpy(&event, raised, event_size(raised));
    for (int i = 0; i < event.object_count; i++)
        event.objects[i] = replay_identify(&trial->replay, raised->objects[i]).id;
    trial_add_event(trial, &event,
                    replay_identify(&trial->replay, event_moment(raised).object).run);
}

static void end_frame(struct trial *trial, struct event_book *book)
{
    const struct event_change *changes;
    for (int i = 0, count = event_book_end_frame(book, &changes); i < count; i++)
        if (changes[i].phase == EVENT_ENDED)
            add_raised(trial, &changes[i].event);
}

/* No object has any prominence, so an event's box stays that of its first frame. */
static void play(struct trial *trial, struct rules *rules, struct event_book *book)
{
    struct path_replay *replay = &trial->replay;
    const struct rules_input *frame = &replay->frame;
    while (replay_next(replay)) {
        event_book_begin_frame(book, frame->time, frame->time.monotonic_s);
        scene_apply_findings(rules_update(rules, frame), replay->objects, frame->object_count,
                             book);
        end_frame(trial, book);
    }
    event_book_begin_frame(book, frame->time, frame->time.monotonic_s);
    scene_apply_findings(rules_finish(rules), NULL, 0, book);
    event_book_close(book, NULL);
    end_frame(trial, book);
}

bool trial_raise_events(struct trial *trial)
{
    /* The paths do not tell a thing put down from one taken away, so neither is raised. */
    trial->settings->rules[0] = *trial->rule;
    trial->settings->rule_count = 1;
    struct rules *rules = rules_create();
    struct event_book *book = event_book_create();
    bool ready = rules && book && rules_configure(rules, trial->settings, NULL);
    if (ready)
        play(trial, rules, book);
    event_book_destroy(book);
    rules_destroy(rules);
    return ready;
}
