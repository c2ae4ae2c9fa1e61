/* What systemd is told. Without $NOTIFY_SOCKET these do nothing. */
#pragma once

#include "daemon/camera/supervisor.h"

void systemd_ready(void);
void systemd_reloading(void);
void systemd_stopping(void);

/* Starts zeroed. */
struct systemd_report {
    char status[256];
};

/* How often to call the two functions below. */
double systemd_report_interval_s(void);

void systemd_feed_watchdog(void);
/* Updates the status line. */
void systemd_report(struct systemd_report *report, struct supervisor *supervisor, const char *url);
