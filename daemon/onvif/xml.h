/* Reading a camera's XML. Names are compared without their namespace, because cameras often declare
 * the wrong one or none. Every function takes a NULL node, and finds nothing in it. */
#pragma once

#include <libxml/tree.h>
#include <stdbool.h>

/* For the caller to xmlFreeDoc(). NULL unless it is a well-formed SOAP envelope. A document type is
 * refused, as SOAP demands, so no entity is ever declared, expanded or fetched. */
xmlDoc *xml_read_envelope(const char *bytes, size_t size);

/* The first element at a path of names such as "Body/Fault"; the empty path gives `node`. */
const xmlNode *xml_find(const xmlNode *node, const char *path);
/* The next sibling of the same name. */
const xmlNode *xml_next(const xmlNode *node);

#define EACH_ELEMENT(element, node, path) \
    for (const xmlNode *(element) = xml_find(node, path); (element); (element) = xml_next(element))

/* The trimmed text at `path`, or that of an attribute if the path is "@NAME". False, with `out`
 * empty, when there is none or it does not fit. */
bool xml_text(const xmlNode *node, const char *path, char *out, size_t size);
/* The same as a number from 0 to 1,000,000, or else 0. */
double xml_number(const xmlNode *node, const char *path);
