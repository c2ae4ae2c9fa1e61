/* The functions that answer the rows of routes.c, by the file that has them. */
#pragma once

#include "api/http/router.h"

/* daemon.c */
route_answer get_health, get_status, get_mode, put_mode, get_session, post_reload;
/* audit_log.c */
route_answer get_audit;
/* metrics.c */
route_answer get_metrics;
/* openapi.c */
route_answer get_openapi;
/* page.c */
route_answer get_page;
/* cameras.c */
route_answer get_cameras, get_camera, post_reset;
/* live.c */
route_answer get_product, get_frame, get_picture_stream;
/* segment.c */
route_answer post_segment;
/* rules.c */
route_answer get_rules, get_rule, put_rule, delete_rule;
/* events.c */
route_answer get_events, get_event, get_event_snapshot, get_event_stream;
camera_lookup camera_of_event;
/* site_counts.c */
route_answer get_site_counts;
/* clip.c */
route_answer get_clip, get_incident_clip;
/* incidents.c */
route_answer get_incidents, get_incident, get_incident_snapshot;
camera_lookup camera_of_incident;
/* review.c */
route_answer put_incident, put_incidents, delete_incident;
/* summary.c */
route_answer get_event_summary, get_incident_summary;
/* preview.c */
route_answer post_preview;
/* tuning.c */
route_answer get_rejected, get_suggestions;
/* recorded.c */
route_answer get_recorded_picture;
/* export.c */
route_answer get_export_manifest, get_export_video, post_export_pass;
/* statistics.c */
route_answer get_counts, get_heatmap;

/* Replies with an event's picture, by the request's `width` and `overlay`. */
bool reply_event_snapshot(struct request *request, int64_t event, struct error *error);
