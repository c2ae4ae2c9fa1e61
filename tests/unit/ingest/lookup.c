/* Sources whose name lookup fails or hangs. This program's getaddrinfo() replaces the C library's,
 * so nothing reaches a network. */
#include "base/clock.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/live_reader.h"
#include "tests/support/unit.h"

#include <netdb.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    CAMERAS = 600
};
static sem_t entered, released;
static struct camera_settings settings;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **out)
{
    (void)service, (void)hints, (void)out;
    if (strcmp(name, "stuck.invalid") == 0) {
        sem_post(&entered);
        sem_wait(&released);
    }
    return EAI_NONAME;
}

static void an_unknown_name_is_explained(void **state)
{
    (void)state;
    snprintf(settings.url, sizeof settings.url, "rtsp://me:secret@unknown.invalid/a");
    struct source *source = source_start(&(struct source_params){.settings = &settings}, NULL);
    struct source_status status = {0};
    for (; !status.error[0]; usleep(10000))
        source_status(source, &status);
    source_destroy(source);
    assert_int_equal(status.state, CAMERA_OFFLINE);
    assert_non_null(strstr(status.error, "unknown.invalid:554 is not a known host name"));
}

static void stuck_lookups_are_reported_and_hold_up_nothing(void **state)
{
    (void)state;
    snprintf(settings.url, sizeof settings.url, "rtsp://stuck.invalid/a");
    static struct source *sources[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        sources[i] = source_start(&(struct source_params){&settings, .decoded = true}, NULL);
        assert_non_null(sources[i]);
        sem_wait(&entered);
    }
    struct live_reader reader;
    live_reader_init(&reader, sources[0], (struct decoding_params){0});
    source_wake(sources[0]);
    assert_null(live_reader_next(&reader, clock_monotonic_s() + 3600));

    struct source_status status;
    assert_null(live_reader_next(&reader, clock_monotonic_s() + 9.1));
    decoder_front_close(&reader.front);
    source_status(sources[0], &status);
    assert_int_equal(status.state, CAMERA_OFFLINE);
    assert_non_null(strstr(status.error, "looking up stuck.invalid:554 takes too long"));

    /* They share one wait of a second; one each would take ten minutes. */
    double started_s = clock_monotonic_s();
    for (int i = 0; i < CAMERAS; i++)
        source_stop(sources[i]);
    for (int i = 0; i < CAMERAS; i++)
        source_close(sources[i]);
    for (int i = 0; i < CAMERAS; i++)
        source_destroy(sources[i]);
    print_message("%d stuck cameras stopped in %.2f s\n", CAMERAS, clock_monotonic_s() - started_s);
    assert_true(clock_monotonic_s() - started_s < 10);
    for (int i = 0; i < CAMERAS; i++)
        sem_post(&released);
}

int main(void)
{
    ffmpeg_log_install();
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    camera_settings_init(&settings);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stuck_lookups_are_reported_and_hold_up_nothing),
        cmocka_unit_test(an_unknown_name_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
