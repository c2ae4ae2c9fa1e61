/* vigil discover: lists the ONVIF cameras on the local network. */
#include "base/text.h"
#include "daemon/commands/commands.h"
#include "daemon/onvif/discovery.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

/* What `vigil add` takes. The host is the one that answered, whatever it calls itself. */
static void address_of(const struct found_device *device, char out[static CONFIG_URL_SIZE])
{
    struct endpoint service = device->match.service;
    memcpy(service.host, device->sender, sizeof service.host);
    if (strcmp(service.scheme, "http") != 0 || strcmp(service.path, "/onvif/device_service") != 0)
        endpoint_format(&service, out);
    else if (endpoint_port(&service) != 80)
        snprintf(out, CONFIG_URL_SIZE, "%s:%d", service.host, service.port);
    else
        av_strlcpy(out, service.host, CONFIG_URL_SIZE);
}

static void print_table(const struct discovery *discovery)
{
    printf("%-21s  %-24s  %s\n", "ADDRESS", "NAME", "MODEL");
    for (int i = 0; i < discovery->count; i++) {
        const struct found_device *device = &discovery->devices[i];
        const struct onvif_match *match = &device->match;
        char address[CONFIG_URL_SIZE];
        address_of(device, address);
        printf("%-21s  %-24s  %s", address, match->name[0] ? match->name : "-",
               match->model[0] ? match->model : "-");
        /* A machine has several IPv6 addresses, so another of those is no news. */
        if (device->sender[0] != '[' && strcmp(match->service.host, device->sender) != 0)
            printf("  (calls itself %s)", match->service.host);
        putchar('\n');
    }
}

static void print_list(const struct discovery *discovery)
{
    puts("address,name,username,password,description");
    for (int i = 0; i < discovery->count; i++) {
        const struct onvif_match *match = &discovery->devices[i].match;
        char text[CONFIG_URL_SIZE];
        address_of(&discovery->devices[i], text);
        csv_fwrite(stdout, text, strlen(text));
        fputs(",,,,", stdout);
        /* A spreadsheet would run a camera's text that starts like a formula. */
        const char *first = skip_blanks(match->name[0] ? match->name : match->model);
        snprintf(text, sizeof text, "%s%s%s%s", *first && strchr("=+-@", *first) ? "'" : "",
                 match->name, match->name[0] && match->model[0] ? " " : "", match->model);
        csv_fwrite(stdout, text, strlen(text));
        putchar('\n');
    }
}

static void report(const struct discovery *discovery, bool as_list)
{
    if (as_list)
        print_list(discovery);
    else if (discovery->count)
        print_table(discovery);
    fflush(stdout);
    if (discovery->overflowed)
        fprintf(stderr, "Only the first %d devices are listed; choose an --interface.\n",
                DISCOVERY_MAX_DEVICES);
    if (!discovery->count)
        fprintf(
            stderr,
            "No camera answered on %s. Turn on ONVIF in its settings. A router, a firewall or a "
            "container's network stops the search, but not `vigil add HOST`.\n",
            discovery->interfaces);
    else if (!as_list)
        fputs("\nAdd one with `vigil add ADDRESS --name NAME`.\n", stderr);
}

static enum exit_status run(const struct arguments *arguments)
{
    struct error error;
    struct discovery discovery = {0};
    double wait_s = 3;
    bool done = argument_number(arguments, "wait", 0.1, 60, &wait_s, &error) &&
                discovery_run(argument_value(arguments, "interface"), wait_s, &discovery, &error);
    if (done)
        report(&discovery, argument_value(arguments, "csv"));
    free(discovery.devices);
    return done ? EXIT_DONE : command_fail(&error);
}

const struct command discover_command = {
    .name = "discover",
    .operands = "",
    .summary = "List the ONVIF cameras on the local network",
    .details =
        "It sends no login and changes nothing. `vigil add` takes each address, or the list.",
    .prints = true,
    .options =
        (const struct command_option[]){
            {"interface", "NAME", .help = "ask on this network interface only"},
            {"wait", "SECONDS", .help = "how long to wait for answers (3)"},
            {"csv", .help = "print a list to fill in and pass to `vigil add`"},
            {0},
        },
    .run = run,
};
