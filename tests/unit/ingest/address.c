#include "daemon/ingest/input/address.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>

static struct address address;
static struct error error;

static bool build(const char *url, const char *username, const char *password)
{
    static struct camera_settings settings;
    snprintf(settings.url, sizeof settings.url, "%s", url);
    snprintf(settings.username, sizeof settings.username, "%s", username);
    snprintf(settings.password, sizeof settings.password, "%s", password);
    return address_init(&address, &settings, &error);
}

static void a_login_is_encoded_once(void **state)
{
    (void)state;
    assert_true(build("rtsp://cam/a?b=c@d", "ad min", "#/?@%41+\xc3\xa9"));
    assert_string_equal(address.url, "rtsp://ad%20min:%23%2F%3F%40%2541%2B%C3%A9@cam/a?b=c@d");
    assert_string_equal(address.peer, "cam:554");

    assert_true(build("https://me:p%23@ss%@[::1]:8443/", "", ""));
    assert_string_equal(address.url, "https://me:p%23%40ss%25@[::1]:8443/");
    assert_string_equal(address.peer, "[::1]:8443");

    assert_true(build("rtsp://me:old@cam", "", "new"));
    assert_string_equal(address.url, "rtsp://me:new@cam");
}

static void only_the_same_scheme_host_and_port_are_the_same_peer(void **state)
{
    (void)state;
    char peer[sizeof address.peer];
    assert_true(build("rtsps://cam/a", "me", "secret"));
    assert_true(address_same_peer(&address, "rtsps://CAM:322/b", peer));
    assert_false(address_same_peer(&address, "rtsp://cam:322/a", peer));
    assert_false(address_same_peer(&address, "rtsps://cam:323/a", peer));
    assert_false(address_same_peer(&address, "rtsps://cam@other/a", peer));
    assert_string_equal(peer, "other:322");
}

static void secrets_are_scrubbed_wherever_they_were_written(void **state)
{
    (void)state;
    assert_true(build("rtsp://cam/user=me_pw=INPATH/x?token=IN%2BQUERY&y", "me", "a#b"));
    char text[] = "me:a%23b@cam, a#b, INPATH, IN%2BQUERY, IN+QUERY, fine";
    address_scrub(&address, text);
    assert_string_equal(text, "********@cam, ***, ******, **********, ********, fine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_login_is_encoded_once),
        cmocka_unit_test(only_the_same_scheme_host_and_port_are_the_same_peer),
        cmocka_unit_test(secrets_are_scrubbed_wherever_they_were_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
