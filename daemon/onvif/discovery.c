#include "daemon/onvif/discovery.h"

#include "base/clock.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <libavutil/uuid.h>
#include <math.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    DISCOVERY_PORT = 3702,
    ROUNDS = 3, /* datagrams get lost, most of all when every camera answers at once */
    RECEIVE_BUFFER_BYTES = 4 << 20,
    DATAGRAM_SIZE = 65536,
};

/* Profile S cameras answer to the first, and newer ones need only answer to the second. */
static const char *const probe_types[] = {"dn:NetworkVideoTransmitter", "tds:Device"};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* One socket for each address of this machine, as a camera answers only within its own subnet. */
struct probe_sockets {
    int count;
    struct pollfd *polls;
    union socket_address *groups;
};

static bool can_ask(const struct ifaddrs *own, const char *interface)
{
    const union socket_address *address = (const union socket_address *)own->ifa_addr;
    if (!address || !(own->ifa_flags & IFF_UP) || !(own->ifa_flags & IFF_MULTICAST) ||
        (interface && strcmp(own->ifa_name, interface) != 0))
        return false;
    return own->ifa_addr->sa_family == AF_INET ||
           (own->ifa_addr->sa_family == AF_INET6 &&
            IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)own->ifa_addr)->sin6_addr));
}

static socklen_t size_of_address(const struct sockaddr *address)
{
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static int open_socket(const struct ifaddrs *own, union socket_address *group)
{
    int descriptor = socket(own->ifa_addr->sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){RECEIVE_BUFFER_BYTES}, sizeof(int));
    bool ready = bind(descriptor, own->ifa_addr, size_of_address(own->ifa_addr)) == 0;
    /* For IPv6 the copy keeps the scope, which names the interface. */
    memcpy(group, own->ifa_addr, size_of_address(own->ifa_addr));
    if (group->any.sa_family == AF_INET) {
        ready &= setsockopt(descriptor, IPPROTO_IP, IP_MULTICAST_IF, &group->v4.sin_addr,
                            sizeof group->v4.sin_addr) == 0;
        inet_pton(AF_INET, "239.255.255.250", &group->v4.sin_addr);
        group->v4.sin_port = htons(DISCOVERY_PORT);
    } else {
        inet_pton(AF_INET6, "ff02::c", &group->v6.sin6_addr);
        group->v6.sin6_port = htons(DISCOVERY_PORT);
    }
    if (ready)
        return descriptor;
    close(descriptor);
    return -1;
}

static void note_interface(struct discovery *discovery, const char *name)
{
    char *list = discovery->interfaces;
    if (!av_match_name(name, list))
        av_strlcatf(list, sizeof discovery->interfaces, "%s%s", list[0] ? "," : "", name);
}

static bool open_sockets(const char *interface, struct probe_sockets *sockets,
                         struct discovery *discovery, struct error *error)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return error_set(error, ERROR_FAILED, "cannot list the network interfaces: %m");
    int most = 1;
    for (const struct ifaddrs *own = all; own; own = own->ifa_next)
        most++;
    sockets->polls = calloc(most, sizeof *sockets->polls);
    sockets->groups = calloc(most, sizeof *sockets->groups);
    bool allocated = sockets->polls && sockets->groups;
    for (const struct ifaddrs *own = all; allocated && own; own = own->ifa_next) {
        int descriptor =
            can_ask(own, interface) ? open_socket(own, &sockets->groups[sockets->count]) : -1;
        if (descriptor < 0)
            continue;
        sockets->polls[sockets->count++] = (struct pollfd){descriptor, .events = POLLIN};
        note_interface(discovery, own->ifa_name);
    }
    freeifaddrs(all);
    if (!allocated)
        return error_no_memory(error);
    return sockets->count > 0 ||
           error_set(error, interface ? ERROR_INVALID : ERROR_UNAVAILABLE,
                     "no network interface%s is up with an address and multicast",
                     interface ? " of that name" : "");
}

/* Each probe has an id of its own: a camera ignores one that it has seen, even if its answer was
 * lost. */
static void send_probe(int descriptor, const union socket_address *group, const char *type)
{
    AVUUID random = {0};
    char id[AV_UUID_LEN * 2 + 5], probe[1024];
    if (getentropy(random, sizeof random) != 0)
        return;
    av_uuid_unparse(random, id);
    int size = snprintf(
        probe, sizeof probe,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
        "<s:Envelope xmlns:s=\"http://www.w3.org/2003/05/soap-envelope\" "
        "xmlns:a=\"http://schemas.xmlsoap.org/ws/2004/08/addressing\" "
        "xmlns:d=\"http://schemas.xmlsoap.org/ws/2005/04/discovery\" "
        "xmlns:dn=\"http://www.onvif.org/ver10/network/wsdl\" "
        "xmlns:tds=\"http://www.onvif.org/ver10/device/wsdl\"><s:Header>"
        "<a:Action>http://schemas.xmlsoap.org/ws/2005/04/discovery/Probe</a:Action>"
        "<a:MessageID>urn:uuid:%s</a:MessageID><a:ReplyTo><a:Address>"
        "http://schemas.xmlsoap.org/ws/2004/08/addressing/role/anonymous</a:Address></a:ReplyTo>"
        "<a:To>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To></s:Header>"
        "<s:Body><d:Probe><d:Types>%s</d:Types></d:Probe></s:Body></s:Envelope>",
        id, type);
    sendto(descriptor, probe, size, MSG_DONTWAIT, &group->any, size_of_address(&group->any));
}

static bool is_ipv6(const struct found_device *device)
{
    return device->sender[0] == '[';
}

/* Cheap cameras share an id, so that alone joins only the IPv4 and the IPv6 answer. */
static bool is_same_device(const struct found_device *a, const struct found_device *b)
{
    if (is_ipv6(a) != is_ipv6(b))
        return a->match.id[0] && strcmp(a->match.id, b->match.id) == 0;
    return strcmp(a->sender, b->sender) == 0 &&
           strcmp(a->match.service.host, b->match.service.host) == 0 &&
           a->match.service.port == b->match.service.port;
}

static void keep(struct discovery *discovery, const struct found_device *device)
{
    int index = 0;
    while (index < discovery->count && !is_same_device(&discovery->devices[index], device))
        index++;
    if (index == DISCOVERY_MAX_DEVICES)
        discovery->overflowed = true;
    else if (index == discovery->count)
        discovery->devices[discovery->count++] = *device;
    else if (!is_ipv6(device))
        discovery->devices[index] = *device;
}

static void receive(int descriptor, struct discovery *discovery)
{
    char datagram[DATAGRAM_SIZE], host[INET6_ADDRSTRLEN + IF_NAMESIZE];
    union socket_address from = {0};
    socklen_t from_size = sizeof from;
    ssize_t size =
        recvfrom(descriptor, datagram, sizeof datagram, MSG_DONTWAIT, &from.any, &from_size);
    if (size <= 0 || getnameinfo(&from.any, from_size, host, sizeof host, NULL, 0, NI_NUMERICHOST))
        return;
    struct found_device device;
    snprintf(device.sender, sizeof device.sender, strchr(host, ':') ? "[%s]" : "%s", host);
    xmlDoc *reply = xml_read_envelope(datagram, size);
    const xmlNode *body = xml_find(xmlDocGetRootElement(reply), "Body");
    for (const xmlNode *match = onvif_first_match(body); match; match = xml_next(match))
        if (onvif_read_match(match, device.sender, &device.match))
            keep(discovery, &device);
    xmlFreeDoc(reply);
}

static void listen_until(const struct probe_sockets *sockets, double deadline_s,
                         struct discovery *discovery)
{
    for (double left_s; (left_s = deadline_s - clock_monotonic_s()) > 0;) {
        if (poll(sockets->polls, sockets->count, (int)ceil(left_s * 1000)) <= 0)
            continue;
        for (int i = 0; i < sockets->count; i++)
            if (sockets->polls[i].revents)
                receive(sockets->polls[i].fd, discovery);
    }
}

static int by_address(const void *first, const void *second)
{
    const struct found_device *a = first, *b = second;
    int order = strverscmp(a->sender, b->sender);
    return order ? order : a->match.service.port - b->match.service.port;
}

bool discovery_run(const char *interface, double wait_s, struct discovery *out, struct error *error)
{
    *out = (struct discovery){.devices = calloc(DISCOVERY_MAX_DEVICES, sizeof *out->devices)};
    if (!out->devices)
        return error_no_memory(error);
    struct probe_sockets sockets = {0};
    bool opened = open_sockets(interface, &sockets, out, error);
    double start_s = clock_monotonic_s();
    for (int round = 1; opened && round <= ROUNDS; round++) {
        for (int i = 0; i < sockets.count; i++)
            for (int type = 0; type < COUNT_OF(probe_types); type++)
                send_probe(sockets.polls[i].fd, &sockets.groups[i], probe_types[type]);
        listen_until(&sockets, start_s + wait_s * round / ROUNDS, out);
    }
    for (int i = 0; i < sockets.count; i++)
        close(sockets.polls[i].fd);
    free(sockets.polls);
    free(sockets.groups);
    qsort(out->devices, out->count, sizeof *out->devices, by_address);
    return opened;
}
