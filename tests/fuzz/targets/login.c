/* A camera's requests for a login: the headers of one reply after another, parted by form feeds. */
#include "daemon/ingest/input/login.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void answer(struct login *login)
{
    AVBPrint header;
    av_bprint_init(&header, 0, AV_BPRINT_SIZE_UNLIMITED);
    REQUIRE(login_authorize(login, "GET", "/live", &header));
    REQUIRE(av_strstart(header.str, "Authorization: ", NULL) && !strpbrk(header.str, "\r\n"));
    av_bprint_finalize(&header, NULL);
}

void fuzz_one(char *text, size_t size)
{
    struct login login = {"admin", .password = "secret"};
    int attempts = 0; /* since the last success */
    for (const char *start = text, *end; start < text + size; start = end + 1) {
        end = strchrnul(start, '\f');
        char *copy = exact_copy(start, (size_t)(end - start));
        struct span headers = {copy, copy + (end - start)};
        if (*start == '+') {
            login_passed(&login, headers);
            attempts = 0;
        } else if (login_challenged(&login, headers)) {
            REQUIRE(++attempts <= 2); /* more could lock the account */
        }
        if (login.challenge.scheme)
            answer(&login);
        REQUIRE(!strpbrk(login.unknown_method, "\r\n<>\"% "));
        free(copy);
    }
}
