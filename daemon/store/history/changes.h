/* What people change in the history, as the functions of history_service. */
#pragma once

#include "daemon/store/state.h"

/* changes.c */
bool history_change_incidents(void *store, const struct incident_change *change,
                              const struct incident_version *incidents, int count,
                              struct error *error);
bool history_rename_rule(void *store, const char *camera, const char *old_name,
                         const char *new_name, struct error *error);
/* deletion.c */
bool history_delete_incident(void *store, int64_t id, struct error *error);

/* Queues a job as queue_submit() does. */
bool change_submit(struct store *store, job_function *apply, const void *head, size_t head_size,
                   const void *tail, size_t tail_size, struct error *error);

/* Waits until it is on disk, or fails with ERROR_DELAYED. */
bool change_await(struct store *store, struct error *error);

/* Fails, saying that the disk is behind. */
bool change_refuse(struct error *error);
