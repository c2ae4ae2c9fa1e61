/* The table of routes. It drives routing, access, the checks on parameter names and the paths of
 * /openapi.json, whose parameters, bodies and replies are described in api/openapi.json. */
#pragma once

#include "api/http/request.h"

/* Sets the request's reply, or fails. */
typedef bool route_answer(struct request *request, struct error *error);

/* Finds the camera of what the path's id names; ERROR_NOT_FOUND if there is no such thing. */
typedef bool camera_lookup(const struct request *request, char camera[NAME_SIZE],
                           struct error *error);

/* A route's rule for a caller who is limited to some cameras. */
enum scope {
    SCOPE_UNSTATED, /* refused, so that a forgotten rule leaks nothing */
    SCOPE_SITE,     /* refused: it acts on every camera */
    SCOPE_OPEN,     /* it tells nothing of any camera */
    SCOPE_CHOSEN,   /* its answer covers only request->chosen */
    SCOPE_CAMERA,   /* follows from {camera} in the path */
    SCOPE_RECORD,   /* follows from `camera_of` */
    SCOPE_COUNT,
};

struct route {
    const char *method;
    const char *path; /* may hold {camera}, {rule}, {id} and {file} */
    route_answer *answer;
    enum role role;
    enum pace pace;
    enum scope scope;
    camera_lookup *camera_of;
    bool reads_history;
    bool takes_pass;   /* see download_pass.h */
    int product;       /* for get_product(): an enum product */
    const char *reply; /* its name in api/openapi.json; NULL for 204 */
    const char *summary;
    const char *parameters; /* of the query: "since, until" */
    const char *body;       /* its schema's name in api/openapi.json */
};

/* In api/routes/routes.c. Ends with a NULL path. The first row that matches wins. */
extern const struct route routes[];

enum scope route_scope(const struct route *route);

bool route_takes(const struct route *route, const char *parameter);

/* Sets the request's route and the values in its path, and checks its token and the names of its
 * parameters. Otherwise sets the reply and returns false. */
bool router_accept(struct request *request, const char *method);
