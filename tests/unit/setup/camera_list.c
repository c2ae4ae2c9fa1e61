/* Lists of cameras, as spreadsheets save them and people type them. */
#include "daemon/setup/camera_list.h"
#include "tests/support/unit.h"

#include <string.h>

static struct error error;

static bool parse(const char *text, struct camera_list *list)
{
    *list = (struct camera_list){0};
    return camera_list_parse(text, NULL, &(struct candidate){0}, list, &error);
}

static void every_spelling_gives_the_same_camera(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "address,name,username,password\n192.0.2.10:8000,Gate,admin,\"a,\"\"b;\"",
        "\xEF\xBB\xBFPassword;User "
        "name;IP-Address;Camera\r\n\"a,\"\"b;\";admin;192.0.2.10:8000;Gate",
        "sep=;\nhost;port;name;login;pwd\n192.0.2.10;8000,0;Gate;admin;\"a,\"\"b;\"\n;;;;\n",
        "Site 4, east\t\r\rurl\tname\rhttp://admin:a,%22b;@192.0.2.10:8000/\tGate\r",
        "ip, name, user, pass, notes\n# spare\n 192.0.2.10:8000 , Gate\xC2\xA0, admin, "
        "\"a,\"\"b;\", "
        "\"two\r\nlines\",,\nip, name, user, pass, notes\n",
    };
    for (int i = 0; i < COUNT_OF(texts); i++) {
        struct camera_list list;
        assert_true(parse(texts[i], &list));
        assert_int_equal(list.count, 1);
        assert_false(list.items->is_stream);
        assert_string_equal(list.items->address.host, "192.0.2.10");
        assert_int_equal(list.items->address.port, 8000);
        assert_string_equal(candidate_key(list.items, "name"), "Gate");
        assert_string_equal(candidate_key(list.items, "username"), "admin");
        assert_string_equal(candidate_key(list.items, "password"), "a,\"b;");
        camera_list_free(&list);
    }
}

static void a_mistake_is_named_with_its_row_and_without_its_value(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"192.0.2.10,admin,secret", "there is no header"},
        {"address,name\n\n", "there is no camera"},
        {"ip,host\na,b", "row 1: columns 1 and 2 mean the same"},
        {"address,password\r\n\r\na,sec,secret", "row 3: it has more cells than the header"},
        {"address,password\n,secret", "row 2: it has no address"},
        {"address,password\na,\"secret\nb,c", "row 2: a closing quote is missing"},
        {"address,password\na,\"secret\nb\"", "row 2: password: the value holds a control"},
        {"address,channel\na,1.5", "row 2: channel: expected a whole number"},
        {"address;port\na;8.000", "row 2: port: expected a whole number"},
        {"address,port\na,1.2E+00", "row 2: port: expected a whole number"},
        {"address,sensitivity\na,secret", "row 2: sensitivity: expected"},
        {"address,record_url\na,secret.mp4", "row 2: record_url: expected a URL"},
        {"address\nrtsp://u:secret/x@a", "row 2: the address: a password in a URL"},
        {"address\na/secret", "row 2: the address has a path but no scheme"},
        {"address,name\na,Gate 1\nb,gate-1", "rows 2 and 3 would both be gate-1.conf"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct camera_list list;
        assert_false(parse(cases[i][0], &list));
        if (!av_strstart(error.message, cases[i][1], NULL) || strstr(error.message, "secret"))
            fail_msg("%s", error.message);
        camera_list_free(&list);
    }
}

static void a_list_past_the_limit_is_refused(void **state)
{
    (void)state;
    static char text[8 + 2 * (CONFIG_MAX_CAMERAS + 1)] = "host\n";
    for (int i = 0; i <= CONFIG_MAX_CAMERAS; i++)
        av_strlcat(text, "a\n", sizeof text);
    struct camera_list list;
    assert_false(parse(text, &list));
    assert_string_equal(error.message, "row 2050: a list has at most 2048 cameras");
    camera_list_free(&list);
}

static void an_address_is_a_device_or_a_stream(void **state)
{
    (void)state;
    struct camera_list list;
    assert_true(
        parse("address\n2001:db8::1\n[fe80::1%eth0]:80\nHTTPS://a\nhttp://a/onvif/services\n"
              "rtsp://a\nhttp://a/video.mjpg\nhttp://a/onvif/snapshot\nrtsp://a/onvif/1",
              &list));
    assert_int_equal(list.count, 8);
    for (int i = 0; i < list.count; i++)
        assert_int_equal(list.items[i].is_stream, i >= 4);
    assert_string_equal(list.items[0].address.host, "[2001:db8::1]");
    camera_list_free(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_camera),
        cmocka_unit_test(a_mistake_is_named_with_its_row_and_without_its_value),
        cmocka_unit_test(a_list_past_the_limit_is_refused),
        cmocka_unit_test(an_address_is_a_device_or_a_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
