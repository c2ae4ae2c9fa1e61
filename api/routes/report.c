#include "api/routes/report.h"

#include "config/values/values.h"

#include <stdlib.h>
#include <string.h>

bool report_open(const struct request *request, struct report_format *out, struct error *error)
{
    static const char *const formats[] = {"json", "csv"};
    const struct camera_service *cameras = request->cameras;
    const char *format = target_value(&request->target, "format");
    int csv = false;
    *out = (struct report_format){0};
    if (format && !parse_choice(format, formats, 2, &csv, error))
        return error_prefix(error, "format");
    out->csv = csv;
    out->zone = time_zone_open(target_value(&request->target, "time_zone"), error);
    return out->zone && (!csv || cameras->list_cameras(cameras->context, &out->cameras,
                                                       &out->camera_count, error));
}

void report_close(struct report_format *report)
{
    time_zone_close(report->zone);
    free(report->cameras);
    *report = (struct report_format){0};
}

static int compare_with_name(const void *name, const void *camera)
{
    return strcmp(name, ((const struct camera_status *)camera)->name);
}

const char *report_camera_name(const struct report_format *report, const char *camera)
{
    const struct camera_status *found = bsearch(camera, report->cameras, report->camera_count,
                                                sizeof *report->cameras, compare_with_name);
    return found ? found->display_name : camera;
}

void report_offer_file(struct request *request, const char *name)
{
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s.csv\"", name);
}
