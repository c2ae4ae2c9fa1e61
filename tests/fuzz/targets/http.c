/* The whole HTTP client, with MJPEG, snapshots, FLV and HLS. The input is one reply after another.
 * libcurl gets each through a socket pair, whatever the URL, so nothing reaches a network. */
#include "tests/fuzz/camera.h"
#include "tests/support/wrap.h"

#include <curl/curl.h>
#include <libavutil/time.h>

#include <sys/socket.h>
#include <unistd.h>

static const char SEPARATOR[] = "\n=====\n", CAMERA[] = "http://127.0.0.1:81/";

static struct span unsent;
static int camera_end = -1;

static void hang_up(void)
{
    char request[1 << 14] = "";
    if (camera_end < 0)
        return;
    if (recv(camera_end, request, sizeof request - 1, 0) > 0)
        REQUIRE(!strstr(request, "\r\nAuthorization: ") ||
                strstr(request, "\r\nHost: 127.0.0.1:81\r\n"));
    close(camera_end);
    camera_end = -1;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)context, (void)purpose, (void)peer;
    hang_up();
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    camera_end = ends[1];
    const char *end = memmem(unsent.start, span_length(unsent), SEPARATOR, strlen(SEPARATOR));
    send(camera_end, unsent.start, (size_t)((end ? end : unsent.end) - unsent.start), 0);
    shutdown(camera_end, SHUT_WR);
    unsent.start = end ? end + strlen(SEPARATOR) : unsent.end;
    return ends[0];
}

/* Replaces the C library's, because libcurl 7.88 ignores CURL_SOCKOPT_ALREADY_CONNECTED. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
int connect(int socket, __CONST_SOCKADDR_ARG peer, socklen_t size)
{
    (void)socket, (void)peer, (void)size;
    return 0;
}

WRAP(CURLMcode, curl_multi_add_handle, CURLM *transfers, CURL *transfer)
{
    static char any_host[] = "::127.0.0.1:";
    static struct curl_slist no_lookup = {any_host, NULL};
    REQUIRE(!curl_easy_setopt(transfer, CURLOPT_CONNECT_TO, &no_lookup) &&
            !curl_easy_setopt(transfer, CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
            !curl_easy_setopt(transfer, CURLOPT_FORBID_REUSE, 1L));
    return real_curl_multi_add_handle(transfers, transfer);
}

/* No time is spent between snapshots, */
WRAP(double, clock_monotonic_s, void)
{
    static double now_s;
    return now_s += 0.01;
}

WRAP(int, usleep, useconds_t duration)
{
    (void)duration;
    return 0;
}

/* nor in waiting for a playlist to grow. This replaces FFmpeg's own. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int av_usleep(unsigned duration)
{
    (void)duration;
    camera_cancelled = true;
    return 0;
}

void fuzz_one(char *text, size_t size)
{
    unsent = (struct span){text, text + size};
    watch_camera(CAMERA);
    hang_up();
}
