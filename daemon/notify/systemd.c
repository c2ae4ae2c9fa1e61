#include "daemon/notify/systemd.h"

#include "base/clock.h"

#include <systemd/sd-daemon.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void systemd_ready(void)
{
    sd_notify(0, "READY=1");
}

void systemd_reloading(void)
{
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%.0f", clock_monotonic_s() * 1e6);
}

void systemd_stopping(void)
{
    sd_notify(0, "STOPPING=1");
}

double systemd_report_interval_s(void)
{
    uint64_t watchdog_us;
    return sd_watchdog_enabled(0, &watchdog_us) > 0 ? fmin(1, (double)watchdog_us / 3e6) : 1;
}

void systemd_feed_watchdog(void)
{
    if (sd_watchdog_enabled(0, NULL) > 0)
        sd_notify(0, "WATCHDOG=1");
}

void systemd_report(struct systemd_report *report, struct supervisor *supervisor, const char *url)
{
    struct camera_status *cameras;
    int count, online = 0, broken = 0;
    if (!getenv("NOTIFY_SOCKET") || !supervisor_list(supervisor, &cameras, &count, NULL))
        return;
    for (int i = 0; i < count; i++) {
        online += cameras[i].state == CAMERA_ONLINE;
        broken += cameras[i].config_error[0] != '\0';
    }
    free(cameras);

    char status[sizeof report->status], mistakes[64] = "";
    if (broken > 0)
        snprintf(mistakes, sizeof mistakes, ", %d with a mistake in the file", broken);
    snprintf(status, sizeof status, "%d of %d cameras online%s; %s", online, count, mistakes, url);
    if (strcmp(status, report->status) != 0)
        sd_notifyf(0, "STATUS=%s", status);
    memcpy(report->status, status, sizeof status);
}
