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

static void a_login_is_kept_apart_from_the_url(void **state)
{
    (void)state;
    assert_true(build("rtsp://cam/a?b=c@d", "ad min", "#/?@%41+\xc3\xa9"));
    assert_string_equal(address.url, "rtsp://cam/a?b=c@d");
    assert_string_equal(address.password, "#/?@%41+\xc3\xa9");
    assert_string_equal(address.peer, "cam:554");

    assert_true(build("https://me:p%23@ss%@[::1]:8443/", "", ""));
    assert_string_equal(address.url, "https://[::1]:8443/");
    assert_string_equal(address.password, "p#@ss%");
    assert_string_equal(address.peer, "[::1]:8443");

    assert_true(build("rtsp://me:old@cam", "", "new"));
    assert_string_equal(address.username, "me");
    assert_string_equal(address.password, "new");
}

static void a_login_in_the_query_is_encoded_once(void **state)
{
    (void)state;
    assert_true(build("rtmp://cam/a?user={username}&key={password}", "ad min", "#&%41!{username}"));
    assert_string_equal(address.url, "rtmp://cam/a?user=ad%20min&key=%23%26%2541!%7Busername%7D");
    assert_true(address.login_in_query);
    assert_true(build("http://cam/flv?user=me&Password=x", "", ""));
    assert_true(address.login_in_query);
    assert_true(build("http://cam/flv?port=1935", "me", "x"));
    assert_false(address.login_in_query);
}

static void a_password_is_found_in_a_redirect_under_any_key(void **state)
{
    (void)state;
    assert_true(build("http://cam/a?key={password}", "me", "a&b"));
    assert_true(address_url_has_password(&address, "http://other/a?key=a%26b"));
    assert_true(address_url_has_password(&address, "http://other/?next=a%3Fkey%3Da%2526b"));
    assert_true(address_url_has_password(&address, "http://other/?pwd=x"));
    assert_false(address_url_has_password(&address, "http://other/a?session=a%26c"));
    assert_true(build("http://cam/a", "me", "video"));
    assert_false(address_url_has_password(&address, "http://other/video"));
}

static void what_ffmpeg_would_cut_is_refused(void **state)
{
    (void)state;
    char password[CONFIG_TEXT_SIZE] = "";
    memset(password, 'x', 49);
    assert_true(build("rtmp://cam/a", "me", password));
    password[49] = 'x';
    assert_false(build("rtmp://cam/a", "me", password));
    assert_false(build("rtmp://cam/a", "me", "a/b"));
    assert_non_null(strstr(error.message, "{password}"));

    memset(password, '#', sizeof password - 1);
    assert_true(build("rtsp://cam/", "me", password));
    assert_true(build("http://cam/?{password}", "me", password));
    assert_false(build("rtmp://cam/a?{password}", "me", password));
    assert_false(build("http://cam/?{password}{password}{password}", "me", password));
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

static void an_ip_address_is_the_same_peer_in_any_spelling(void **state)
{
    (void)state;
    char peer[sizeof address.peer];
    assert_true(build("http://[2001:DB8:0:0::01]/", "", ""));
    assert_true(address_same_peer(&address, "http://[2001:db8::1]:80/", peer));
    assert_false(address_same_peer(&address, "http://[2001:db8::10]/", peer));
    assert_true(build("http://[fe80::1%25eth0]/", "", ""));
    assert_string_equal(address.host, "fe80::1%eth0");
    assert_true(address_same_peer(&address, "http://[fe80::1%eth0]/", peer));
    assert_false(address_same_peer(&address, "http://[fe80::1%eth1]/", peer));
    assert_true(build("http://127.1/", "", ""));
    assert_true(address_same_peer(&address, "http://127.0.0.1/", peer));
}

static void secrets_are_scrubbed_wherever_they_were_written(void **state)
{
    (void)state;
    assert_true(build("rtsp://cam/user=me_pw=INPATH/x?token=IN%2BQUERY&y", "me", "a#b"));
    char text[] = "a#b, INPATH, IN%2BQUERY, IN+QUERY, fine";
    address_scrub(&address, text);
    assert_string_equal(text, "***, ******, **********, ********, fine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_login_is_kept_apart_from_the_url),
        cmocka_unit_test(a_login_in_the_query_is_encoded_once),
        cmocka_unit_test(a_password_is_found_in_a_redirect_under_any_key),
        cmocka_unit_test(what_ffmpeg_would_cut_is_refused),
        cmocka_unit_test(only_the_same_scheme_host_and_port_are_the_same_peer),
        cmocka_unit_test(an_ip_address_is_the_same_peer_in_any_spelling),
        cmocka_unit_test(secrets_are_scrubbed_wherever_they_were_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
