#include "daemon/onvif/xml.h"

#include "base/text.h"
#include "config/values/values.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <string.h>

static void refuse_document_type(void *context, const xmlChar *name, const xmlChar *public_id,
                                 const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    xmlStopParser(context);
}

static void ignore_message(void *context, const char *format, ...)
{
    (void)context, (void)format;
}

static bool is_named(const xmlNode *node, struct span name)
{
    if (!node || node->type != XML_ELEMENT_NODE)
        return false;
    /* A prefix that was never declared stays in the name. */
    const char *colon = strrchr((const char *)node->name, ':');
    const char *own = colon ? colon + 1 : (const char *)node->name;
    return strlen(own) == span_length(name) && memcmp(own, name.start, strlen(own)) == 0;
}

static struct span trim_space(struct span text)
{
    while (text.start < text.end && isspace((unsigned char)text.start[0]))
        text.start++;
    while (text.start < text.end && isspace((unsigned char)text.end[-1]))
        text.end--;
    return text;
}

xmlDoc *xml_read_envelope(const char *bytes, size_t size)
{
    /* Some cameras send a line break first, or their string's terminator last. */
    struct span text = trim_space((struct span){bytes, bytes + strnlen(bytes, size)});
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (!parser)
        return NULL;
    xmlSetGenericErrorFunc(NULL, ignore_message); /* XML_PARSE_NOERROR misses those of encodings */
    parser->sax->internalSubset = refuse_document_type;
    xmlDoc *document = xmlCtxtReadMemory(parser, text.start, (int)span_length(text), NULL, NULL,
                                         XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    xmlFreeParserCtxt(parser);
    if (is_named(xmlDocGetRootElement(document), span_of("Envelope")))
        return document;
    xmlFreeDoc(document);
    return NULL;
}

static const xmlNode *first_named(const xmlNode *node, struct span name)
{
    while (node && !is_named(node, name))
        node = node->next;
    return node;
}

const xmlNode *xml_find(const xmlNode *node, const char *path)
{
    while (node && *path) {
        const char *end = strchrnul(path, '/');
        node = first_named(node->children, (struct span){path, end});
        path = end + (*end == '/');
    }
    return node;
}

const xmlNode *xml_next(const xmlNode *node)
{
    const xmlNode *next = node ? node->next : NULL;
    while (next && !(next->type == XML_ELEMENT_NODE && xmlStrEqual(next->name, node->name)))
        next = next->next;
    return next;
}

bool xml_text(const xmlNode *node, const char *path, char *out, size_t size)
{
    xmlChar *text = path[0] == '@' ? xmlGetProp(node, (const xmlChar *)path + 1)
                                   : xmlNodeGetContent(xml_find(node, path));
    out[0] = '\0';
    if (text)
        span_copy(trim_space(span_of((const char *)text)), out, size);
    xmlFree(text);
    return out[0];
}

double xml_number(const xmlNode *node, const char *path)
{
    char text[64];
    double number;
    return xml_text(node, path, text, sizeof text) && parse_number(text, 0, 1e6, &number, NULL)
               ? number
               : 0;
}
