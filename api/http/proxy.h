/* Single sign-on: a proxy in front says who the user is. */
#pragma once

#include "api/http/request.h"

/* The numeric address of the connection's other end. */
void proxy_peer_address(const struct request *request, char out[PEER_ADDRESS_SIZE]);

/* Whether a trusted proxy has named a user, whatever else it says. */
bool proxy_names_user(const struct request *request);

/* If it has: fills the request's caller from the headers. */
bool proxy_identify(struct request *request, struct error *error);
