/* Configuration files, and rewriting the rules of those that are valid. */
#include "config/files/document.h"
#include "config/files/rule_text.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static struct camera_settings original, reread;

static bool read_as(enum document_kind kind, const char *text, struct camera_settings *camera)
{
    struct daemon_settings daemon;
    struct problems problems = {0};
    struct target_list targets = {0};
    daemon_settings_init(&daemon);
    camera_settings_init(camera);
    bool read = document_read(
        &(struct document){kind, "fuzz.conf", &daemon, camera, &problems, NULL, &targets}, text);
    free(targets.items);
    REQUIRE(read || (problems.text && strncmp(problems.first.message, "fuzz.conf:", 10) == 0));
    problems_clear(&problems);
    return read;
}

/* `text` must hold the original settings, but with `rule`, or nothing, in the place of `index`. */
static void require_only_change(char *text, int index, const struct rule *rule)
{
    REQUIRE(text && read_as(DOCUMENT_SOURCELESS, text, &reread));
    REQUIRE(reread.rule_count == original.rule_count - !rule);
    for (int i = 0; i < reread.rule_count; i++) {
        const struct rule *kept = &original.rules[i + (!rule && i >= index)];
        REQUIRE(rule_equal(&reread.rules[i], rule && i == index ? rule : kept));
    }
    EACH_OPTION (option, IN_CAMERA)
        REQUIRE(option_equal(option, &original, &reread));
    free(text);
}

void fuzz_one(char *text, size_t size)
{
    /* These two open and look up the paths that the text names, so they get no paths. */
    if (!strcasestr(text, "file") && !strcasestr(text, "url") && !strcasestr(text, "template")) {
        read_as(DOCUMENT_DAEMON, text, &original);
        read_as(DOCUMENT_CAMERA, text, &original);
    }
    if (!read_as(DOCUMENT_SOURCELESS, text, &original) || original.rule_count == 0)
        return;
    int index = size % original.rule_count;
    const struct rule *before = &original.rules[index];
    struct rule after;
    rule_init(&after, before->kind, before->name);
    after.shape = (struct polygon){before->kind == RULE_LINE ? 2 : 3, {{1, 0}, {0.1F, 1}}};
    after.loiter_s = 90;
    require_only_change(rule_text_put(text, before, &after), index, &after);
    require_only_change(rule_text_delete(text, before), index, NULL);
}
