/* Files and folders into settings, and what is said about their mistakes. */
#include "config/load.h"

#include "base/file.h"
#include "config/options/options.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CAMERA "[camera]\nurl = rtsp://camera.example/1\n"
#define ZONE CAMERA "[zone yard]\npoints = 0,0 1,0 1,1\n"

static struct config config;

static bool load(const char *main_text)
{
    config_free(&config);
    return config_load(scratch_write("vigil.conf", main_text), &config);
}

static const struct camera_file *load_camera(const char *main_text, const char *camera_text)
{
    scratch_write("cameras.d/gate.conf", camera_text);
    assert_true(load(main_text));
    assert_int_equal(config.camera_count, 1);
    return &config.cameras[0];
}

static void every_default_is_a_valid_value(void **state)
{
    (void)state;
    static struct camera_settings largest;
    EACH_OPTION (option, ~0U) {
        assert_true(!option->initial ||
                    option_parse(option, option->initial, NULL, &largest, NULL));
        assert_true(option->offset + option->size <= sizeof largest);
    }
    assert_true(config_load(NULL, &config));
    assert_string_equal(config.daemon.http.listen.host, "127.0.0.1");
    assert_int_equal(config.daemon.http.listen.port, 8470);
    assert_int_equal(config.camera_defaults.analysis_height, 720);
    assert_int_equal(config.camera_defaults.gpu, GPU_AUTO);
    assert_true(config.camera_defaults.tls_verify && config.camera_defaults.sensitivity == 5);
}

static void the_reference_page_is_current(void **state)
{
    (void)state;
    char *tables, *page = file_read("docs/configuration.md", NULL);
    size_t size;
    FILE *out = open_memstream(&tables, &size);
    options_write_reference(out);
    fclose(out);
    bool current = page && strstr(page, tables);
    free(tables);
    free(page);
    if (!current)
        fail_msg("run tests/update-reference");
}

static void a_camera_overrides_the_defaults(void **state)
{
    (void)state;
    scratch_write("site.password", "shared\n");
    const char *defaults = "[camera]\nsensitivity = 7\nmodes = 3\npassword_file = site.password\n";
    const struct camera_settings *gate = &load_camera(defaults, CAMERA "modes = 4\n")->settings;
    assert_true(gate->sensitivity == 7 && gate->modes == 4);
    assert_string_equal(gate->password, "shared");
    assert_string_equal(load_camera(defaults, CAMERA "password = own")->settings.password, "own");
    assert_string_equal(load_camera(defaults, CAMERA "password =")->settings.password, "");
}

static void a_camera_has_its_own_name_and_the_daemons_location(void **state)
{
    (void)state;
    static struct camera_settings before;
    const char *text = CAMERA "name = Zoë's <b>\"gate\"</b> # at the back\n"
                              "[line x]\npoints = 0,0 1,1\nschedule = sunset-sunrise\n";
    before = load_camera("[daemon]\nlocation = 52.5, 13.4\n", text)->settings;
    assert_int_equal(config.cameras[0].problems.errors, 0);
    assert_string_equal(before.name, "gate");
    assert_string_equal(before.display_name, "Zoë's <b>\"gate\"</b>");
    assert_false(camera_settings_equal(
        &before, &load_camera("[daemon]\nlocation = 52.5, 14\n", text)->settings));
    assert_false(load("[camera]\nname = All of them\n"));
    assert_mentions(config.problems.text, ":2: name: [camera] here holds defaults");
    assert_false(load("[webhook a]\nurl = http://a.example/\nschedule = sunset-sunrise\n"));
    assert_mentions(config.problems.text, ":1: schedule: sunrise and sunset need a location");
}

static void passwords_and_long_urls_are_literal(void **state)
{
    (void)state;
    static const char *const passwords[] = {"#start",  ";start",   "a#b;c",   "${HOME}",
                                            "a=b",     "!&*",      "\\n%s%n", "\"open",
                                            "a \"b\"", "pässwörd", "[x]"};
    char text[4096];
    for (int i = 0; i < COUNT_OF(passwords); i++) {
        snprintf(text, sizeof text, CAMERA "password = %s\r\n", passwords[i]);
        const struct camera_file *file = load_camera("", text);
        assert_null(file->problems.text);
        assert_string_equal(file->settings.password, passwords[i]);
    }
    const struct camera_file *file = load_camera("", CAMERA "password = abc # old\n");
    assert_string_equal(file->settings.password, "abc # old");
    assert_mentions(file->problems.text, "gate.conf:3: warning: password is literal");
    assert_int_equal(file->problems.errors, 0);

    snprintf(text, sizeof text, "[camera]\nurl = rtsp://h/a;b#%01900d", 7);
    assert_string_equal(load_camera("", text)->settings.url, strstr(text, "rtsp"));
    snprintf(text, sizeof text, "[camera]\nurl = rtsp://h/%03000d", 7);
    assert_mentions(load_camera("", text)->problems.text, "url: expected at most 2047 bytes");
}

static void secrets_come_from_files(void **state)
{
    (void)state;
    scratch_write("cameras.d/gate.password", "\xEF\xBB\xBF\"quoted\" \r\n");
    assert_string_equal(load_camera("", CAMERA "password_file = gate.password")->settings.password,
                        "\"quoted\" ");
    const char *text = CAMERA "password_file = $CREDENTIALS_DIRECTORY/gate";
    unsetenv("CREDENTIALS_DIRECTORY");
    assert_mentions(load_camera("", text)->problems.text, "LoadCredential");
    setenv("CREDENTIALS_DIRECTORY", scratch_path("credentials"), 1);
    scratch_write("credentials/gate", "from systemd");
    assert_string_equal(load_camera("", text)->settings.password, "from systemd");
    scratch_write("credentials/gate", "admin\npassword\n");
    assert_mentions(load_camera("", text)->problems.text, "must hold one line");
}

static void check_mistake(const struct problems *problems, const char *expected)
{
    assert_mentions(problems->text, expected);
    if (problems->errors != 1 || strstr(problems->text, "S3CRET"))
        fail_msg("%s", problems->text);
}

static void a_camera_mistake_names_its_line_and_its_fix(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {CAMERA "sensitivty = 6", ":3: unknown key in [camera]; did you mean 'sensitivity'?"},
        {CAMERA "user = a", "did you mean 'username'?"},
        {CAMERA "colour = on", "did you mean 'color'?"},
        {CAMERA "bogus = 1", "; expected url, record_url, username, "},
        {CAMERA "loiter = 1", "it belongs in [zone]"},
        {CAMERA "sensitivity = abc", ":3: sensitivity: expected a number from 1 to 10"},
        {CAMERA "sensitivity = 6,5", "write decimals with '.'"},
        {CAMERA "sensitivity =", "expected a number"},
        {CAMERA "modes = 9", "expected a whole number from 1 to 8"},
        {CAMERA "transport = sctp", "expected tcp or udp"},
        {CAMERA "url = rtsp://b/", ":3: url: line 2 already sets url"},
        {CAMERA "password = a\npassword_file = b",
         ":4: password_file: line 3 already sets password"},
        {CAMERA "password = \"S3CRET\"", ":3: password: the value is literal, so it is unclear"},
        {CAMERA "password S3CRET", ":3: expected KEY = VALUE"},
        {CAMERA "password S3CRET==", ":3: unknown key in [camera]"},
        {CAMERA "pasword = S3CRET", "did you mean 'password'?"},
        {CAMERA "password_file = S3CRET", "password_file: cannot read the file: No such file"},
        {CAMERA "modes = 3 password = S3CRET", "expected a whole number"},
        {CAMERA "rtsp://a:S3CRET@h/?a=b", ":3: unknown key in [camera]"},
        {"[camera]\nurl = a:S3CRET@h/x", "expected a URL that starts with rtsp://, "},
        {"[camera]\nurl = rtsp://a:S3CRET#@h/x", "move the login to the username and password"},
        {"[camera]\nurl = \"rtsp://a:S3CRET@h/", "the closing quote is missing"},
        {"", "gate.conf:1: [camera] needs a url"},
        {"url = rtsp://h/\nmodes = 1", ":1: a setting needs a header above it"},
        {"[camera gate]\nurl = rtsp://h/", "a camera is named by its file"},
        {CAMERA "[zome a]\npoints = 0,0", "unknown section; did you mean 'zone'?"},
        {CAMERA "[http]\nlisten = 80", "[http] belongs in vigil.conf"},
        {CAMERA "[zone a\npoints = 0,0", ":3: expected a header"},
        {CAMERA "[zone front door]\npoints = 0,0 1,0 1,1", "expected [zone NAME]; a name has"},
        {CAMERA "[zone a]\nloiter = 3s", ":3: points: this key is required"},
        {CAMERA "[zone a]\n\npoints = 0,0 1,1 1,0 0,1", ":5: points: the edges from point 1 and"},
        {CAMERA "[zone a]\npoints = 0,0 640,0 640,480", "not pixels"},
        {CAMERA "[line a]\npoints = 0,0 1,0 1,1", "a line has exactly 2 points"},
        {ZONE "[line yard]\npoints = 0,0 1,1", ":5: this camera already has [zone yard]"},
        {ZONE "min_size = 50%\nmax_size = 0.1", ":5: min_size: min_size must be less"},
        {ZONE "max_distance = 5m", ":3: max_distance: a distance range needs stereo"},
        {ZONE "schedule = mon 08:00-09:00 ; tue 08:00-09:00", "reads as more of the list"},
        {ZONE "schedule = sunset-sunrise", ":3: schedule: sunrise and sunset need a location"},
        {CAMERA "name = T\xfc"
                "r",
         ":3: name: this is not UTF-8"},
        {CAMERA "name = a\vb", ":3: name: the value holds a control character"},
        {CAMERA "stereo = side-by-side\nbaseline = 1", ":4: baseline: distances need both"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        check_mistake(&load_camera("", cases[i][0])->problems, cases[i][1]);
}

static void a_stray_piece_of_a_password_is_not_repeated(void **state)
{
    (void)state;
    static const char *const pieces[] = {"hunter",  "correct_horse", "passwort", "mypassword",
                                         "secrets", "modest",        "LoItEr",   "qzx"};
    for (int i = 0; i < COUNT_OF(pieces); i++) {
        char text[256];
        snprintf(text, sizeof text, CAMERA "password =\n%s=2\n[%s]\n", pieces[i], pieces[i]);
        const char *said = load_camera("", text)->problems.text;
        assert_mentions(said, "gate.conf:4: ");
        assert_mentions(said, "gate.conf:5: unknown section");
        assert_null(strstr(said, pieces[i]));

        snprintf(text, sizeof text, "[mqtt]\n%s==\n[webhook]\n%s = 2\n", pieces[i], pieces[i]);
        assert_false(load(text));
        assert_int_equal(config.problems.errors, 2);
        assert_null(strstr(config.problems.text, pieces[i]));
    }
}

static void a_main_file_mistake_names_its_line_and_its_fix(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[storage]\nkeep = 30", "vigil.conf:2: keep: expected a duration with its unit"},
        {"[storage]\nkeep = 6M", "minutes or months"},
        {"[storage]\nmax_size = 20", "expected a size with its unit"},
        {"[storage]\ndirectory = ~/vigil", "~ is not expanded"},
        {"[http]\nlisten = 0.0.0.0:80", ":2: listen: on this address tokens would cross"},
        {"[http]\n\ntls_key = vigil.conf", ":3: tls_key: HTTPS needs tls_certificate"},
        {"[mqtt]\nurl = tcp://a:S3CRET@h", "starts with mqtt:// or mqtts://"},
        {"[mqtt]\ntopic_prefix = a/+", "without '+' or '#'"},
        {"[webhook]\nsecret = 'S3CRET'", "use secret_file"},
        {CAMERA, "each camera has its own file"},
        {"[zone a]", "belongs in a camera's file"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(cases[i][0]));
        check_mistake(&config.problems, cases[i][1]);
    }
    assert_true(load("[http]\nlisten = 0.0.0.0:80\nallow_plain_http = yes"));
    const char *https = "[http]\nlisten = [::]:80\ntls_key = k\ntls_certificate = /dev/null";
    assert_false(load(https));
    check_mistake(&config.problems, ":3: tls_key: cannot read the file: No such file");
    scratch_write("k", "");
    assert_true(load(https));
    assert_string_equal(config.daemon.http.tls_key, scratch_path("k"));
    assert_false(load("[http]\nlisten = x\n[storage]\nkeep = 1\nmax_size = 1\n"));
    assert_int_equal(config.problems.errors, 3);
}

#define HOOK "[webhook a]\nurl = http://h/\n"
#define MAIL "[email a]\nurl = smtp://h\nfrom = v@h\n"
#define TEMPLATE HOOK "format = template\ntemplate = "

static void targets_read_as_people_type_them(void **state)
{
    (void)state;
    scratch_write("key", "X-Key: S3CRET\r\n");
    assert_true(
        load("[http]\npublic_url = HTTPS://h/vigil/\n[webhook]\nurl = http://h/\n" HOOK
             "header = A: b; c\nheader_file = key\nheader = D:e # why\n"
             "cameras = gate,yard-*  barn,\narmed = Home Night\ntypes = object left;line\n" MAIL
             "to = \"ann@h, Bo Li <bo@h>; cy@h di@h\"\n[webhook]\nsecret = s\n"));
    assert_string_equal(config.daemon.http.public_url, "https://h/vigil");
    assert_int_equal(config.targets.count, 3);
    const struct target_settings *hook = target_list_find(&config.targets, "webhook a");
    assert_string_equal(hook->headers, "A: b; c\nX-Key: S3CRET\nD:e\n");
    assert_string_equal(hook->filter.cameras, "gate\nyard-*\nbarn\n");
    assert_int_equal(hook->filter.armed, 1 << MODE_HOME | 1 << MODE_NIGHT);
    assert_int_equal(hook->filter.types, 1 << EVENT_OBJECT_LEFT | 1 << EVENT_LINE);
    assert_string_equal(target_list_find(&config.targets, "email a")->to,
                        "ann@h\nbo@h\ncy@h\ndi@h\n");
    assert_string_equal(target_list_find(&config.targets, "webhook")->secret, "s");
}

static void a_target_mistake_names_its_line_and_its_fix(void **state)
{
    (void)state;
    scratch_write("good", "{{title}}");
    scratch_write("bad", "{\n{{titel}}");
    scratch_write("form", "photo = see {{picture}}");
    static const char *const cases[][2] = {
        {"[webhook a]", ":1: url: this key is required"},
        {"[webhook my phone]\nurl = http://h/", ":1: expected [webhook NAME]"},
        {HOOK HOOK, ":3: line 1 already has [webhook a]"},
        {"[webhook]\nurl = http://a/\n[webhook]\nurl = http://b/", ":4: url: line 2 already sets"},
        {HOOK "armed = away, always",
         "expected always, or a list of disarmed, home, away or night"},
        {HOOK "cameras = a/b", ":3: cameras: expected names"},
        {HOOK "header = Bearer S3CRET", "expected NAME: VALUE"},
        {HOOK "header = content-type: text/xml", "vigil sets this header itself"},
        {HOOK "template = good", ":3: template: this needs format = template"},
        {TEMPLATE "good", "content_type: a template needs a type"},
        {TEMPLATE "none", ":4: template: cannot read the file"},
        {TEMPLATE "bad\ncontent_type = text/xml", ":4: template: in its line 2: between {{ and }}"},
        {TEMPLATE "form\ncontent_type = multipart/form-data", "{{picture}} is a file"},
        {MAIL, ":1: to: this key is required"},
        {MAIL "to = ann", ":4: to: expected ASCII addresses"},
        {MAIL "to = ann@h <bo@h>", ":4: to: expected ASCII addresses"},
        {MAIL "to = ann@h ; bo@h", "reads as more of the list"},
        {"[http]\npublic_url = http://h/#token=S3CRET", "without a login, '?' or '#'"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(cases[i][0]));
        check_mistake(&config.problems, cases[i][1]);
    }
}

static void the_folder_yields_only_cameras(void **state)
{
    (void)state;
    static const char *const others[] = {
        "a.conf~",         ".a.conf.swp", ".#a.conf",    "#a.conf#",   "4913",
        "a.conf.dpkg-old", "a.password",  "a copy.conf", "e.conf.txt", "secret"};
    char name[64];
    for (int i = 0; i < COUNT_OF(others); i++) {
        snprintf(name, sizeof name, "cameras.d/%s", others[i]);
        scratch_write(name, "not a camera");
    }
    scratch_write("cameras.d/a-2.conf", CAMERA "modes = many");
    scratch_write("cameras.d/..2027_01/a.conf", CAMERA);
    assert_int_equal(symlink("..2027_01", scratch_path("cameras.d/..data")), 0);
    assert_int_equal(symlink("..data/a.conf", scratch_path("cameras.d/a.conf")), 0);
    assert_int_equal(mkfifo(scratch_path("cameras.d/b.conf"), 0600), 0);
    assert_int_equal(truncate(scratch_write("cameras.d/c.conf", CAMERA), 100), 0);
    assert_int_equal(truncate(scratch_write("cameras.d/d.conf", CAMERA), 1 << 21), 0);
    scratch_write("cameras.d/f.CONF", CAMERA);
    scratch_write("cameras.d/f.conf", CAMERA);
    scratch_write("cameras.d/porch", CAMERA);

    assert_true(load(""));
    assert_int_equal(config.folder_problems.errors, 3);
    assert_mentions(config.folder_problems.text, "a copy.conf: this file is not read");
    assert_mentions(config.folder_problems.text, "porch: this file is not read");
    assert_int_equal(config.camera_count, 6);
    assert_string_equal(config.cameras[0].settings.name, "a");
    assert_null(config.cameras[0].problems.text);
    assert_string_equal(config.cameras[1].settings.name, "a-2");
    assert_mentions(config.cameras[1].problems.first.message, "a-2.conf:3: modes");
    assert_mentions(config.cameras[2].problems.text, "not a regular file");
    assert_mentions(config.cameras[3].problems.text, "save it as UTF-8");
    assert_mentions(config.cameras[4].problems.text, "limit of 1 MiB");
    assert_mentions(config.cameras[5].problems.text, "f.CONF names the same camera");
}

static void no_camera_is_passed_over_in_silence(void **state)
{
    (void)state;
    static const char *const lost[] = {"north/gate.conf", "a/b/yard", "gate.txt",  "gate.cof",
                                       "gate.conf ",      "gate two", "gate.yaml", "gate,conf"};
    static const char *const aside[] = {".old/gate.conf", "north/.gate.conf", "gate.conf.off",
                                        "gate.disabled",  "gate.conf~",       "README.md"};
    char name[64];
    for (int i = 0; i < COUNT_OF(lost) + COUNT_OF(aside); i++) {
        snprintf(name, sizeof name, "cameras.d/%s",
                 i < COUNT_OF(lost) ? lost[i] : aside[i - COUNT_OF(lost)]);
        scratch_write(name, CAMERA);
    }
    scratch_write("cameras.d/secrets/gate", "a password");
    assert_int_equal(symlink(".", scratch_path("cameras.d/north/loop")), 0);
    assert_true(load(""));
    assert_int_equal(config.folder_problems.errors, COUNT_OF(lost));
    for (int i = 0; i < COUNT_OF(lost); i++) {
        snprintf(name, sizeof name, "cameras.d/%s: this file is not read", lost[i]);
        assert_mentions(config.folder_problems.text, name);
    }
}

static void a_folder_that_is_a_broken_link_is_a_mistake(void **state)
{
    (void)state;
    assert_int_equal(symlink("unmounted", scratch_path("cameras.d")), 0);
    assert_true(load(""));
    assert_mentions(config.folder_problems.text, "cameras.d: this link leads nowhere");
}

static void the_command_line_overrides_files(void **state)
{
    (void)state;
    static struct camera_settings settings, before;
    struct problems problems = {0};
    struct error error;
    camera_settings_init(&settings);
    assert_true(config_read_camera(
        scratch_write("rules.conf", "[camera]\npassword_file = absent\n[line a]\npoints = 0,0 1,1"),
        &settings, &problems));
    const char *const assignments[] = {"sensitivity=8", "line.a.direction=left-to-right",
                                       "zone.b.loiter=on", "zone.b.points=0,0 1,0 1,1 0,0"};
    before = settings;
    assert_true(camera_settings_assign(&settings, assignments, 4, &error));
    assert_true(settings.sensitivity == 8 && settings.rules[0].crossing == LINE_LEFT_TO_RIGHT);
    assert_true(settings.rules[1].loiter_s == 30 && settings.rules[1].shape.count == 3);
    assert_false(camera_settings_equal(&settings, &before));
    assert_true(camera_settings_same_source(&settings, &before));
    assert_false(camera_settings_assign(&before, assignments + 2, 1, &error));
    assert_string_equal(error.message, "--set: zone.b.points: this key is required");

    before = settings;
    assert_true(camera_settings_equal(&settings, &before));
    assert_true(camera_settings_set_source(&settings, "cam1", "file:///clips/a #1.mp4", &error));
    assert_string_equal(settings.url, "/clips/a #1.mp4");
    assert_false(camera_settings_same_source(&settings, &before));
}

static bool load_with(const char *main_text, struct daemon_overrides overrides)
{
    config_free(&config);
    return config_load_main(main_text ? scratch_write("vigil.conf", main_text) : NULL, &overrides,
                            &config);
}

static void the_plain_http_rule_judges_the_address_in_force(void **state)
{
    (void)state;
    const char *open_file = "[http]\nlisten = 0.0.0.0:1";
    assert_false(load_with(NULL, (struct daemon_overrides){.listen = "0.0.0.0:1"}));
    check_mistake(&config.problems, "--listen: on this address tokens would cross");
    assert_true(load_with(
        NULL, (struct daemon_overrides){.listen = "0.0.0.0:1", .allow_plain_http = true}));
    assert_string_equal(config.daemon.http.listen.host, "0.0.0.0");
    assert_true(load_with(open_file, (struct daemon_overrides){.allow_plain_http = true}));
    assert_true(load_with(open_file, (struct daemon_overrides){.listen = "2", .backend = "cpu"}));
    assert_true(config.daemon.http.listen.port == 2 && config.daemon.backend == BACKEND_CPU);
    assert_false(load_with(open_file, (struct daemon_overrides){.backend = "cpu"}));
    check_mistake(&config.problems, "vigil.conf:2: listen: on this address");
    assert_false(load_with("", (struct daemon_overrides){.backend = "gpu"}));
    check_mistake(&config.problems, "--backend: expected auto, cuda or cpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_is_a_valid_value),
        cmocka_unit_test(the_reference_page_is_current),
        scratch_test(a_camera_overrides_the_defaults),
        scratch_test(a_camera_has_its_own_name_and_the_daemons_location),
        scratch_test(passwords_and_long_urls_are_literal),
        scratch_test(secrets_come_from_files),
        scratch_test(a_camera_mistake_names_its_line_and_its_fix),
        scratch_test(a_stray_piece_of_a_password_is_not_repeated),
        scratch_test(a_main_file_mistake_names_its_line_and_its_fix),
        scratch_test(targets_read_as_people_type_them),
        scratch_test(a_target_mistake_names_its_line_and_its_fix),
        scratch_test(the_folder_yields_only_cameras),
        scratch_test(no_camera_is_passed_over_in_silence),
        scratch_test(a_folder_that_is_a_broken_link_is_a_mistake),
        scratch_test(the_command_line_overrides_files),
        scratch_test(the_plain_http_rule_judges_the_address_in_force),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    config_free(&config);
    return failed;
}
