/* The host's end of the channel, which each API's library includes. `forward` sends a call to
 * `simtlab exec`, and obeys orders to read, write and call until it is told what to return.
 * channel.py is the other end.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#if __has_include(<execinfo.h>)
#include <execinfo.h>
#else
#define backtrace(frames, count) 0
#endif

/* Every argument is an integer or a pointer, which these systems pass in one word each. */
typedef uint64_t word;
_Static_assert(sizeof(void *) == sizeof(word), "simtlab exec needs a 64-bit system");

enum { MOST_ARGUMENTS = 14, MOST_FRAMES = 32, MOST_IDLE = 64, GREETING = 0xffff };
enum { RETURN, READ, WRITE, CALL, BACKTRACE };

typedef word any_function(word, word, word, word);
struct request { word slot, arguments[MOST_ARGUMENTS]; };
struct order { word kind, address, operands[4]; };

/* The including file gives these their values. */
static const word api_number;
static void *const api_table;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int idle[MOST_IDLE], idle_count; /* Connections. Each call in progress has one to itself. */
static word process;                    /* What simtlab calls this process; 0 at first */
static word child_process;              /* These two are set only during a fork. */
static int child_connection;

static void give_up(void) {
    fputs("simtlab: `simtlab exec` has ended, so this process has no device\n", stderr);
    _exit(1);
}

/* Returns 0 if the memory is not the host's. The bytes still pass, so that both ends keep step. */
static int move(int connection, int is_sending, void *memory, word size) {
    static char spare[1 << 16];
    int is_valid = 1;
    for (word done = 0; done < size;) {
        char *at = is_valid ? (char *)memory + done : spare;
        size_t count = is_valid || size - done < sizeof spare ? size - done : sizeof spare;
        ssize_t moved = is_sending ? send(connection, at, count, MSG_NOSIGNAL)
                                   : recv(connection, at, count, 0);
        if (moved > 0) done += moved;
        else if (moved < 0 && errno == EFAULT) is_valid = 0;
        else if (moved == 0 || errno != EINTR) give_up();
    }
    return is_valid;
}

static word converse(int connection, struct request *request) {
    word is_valid = 1; /* Whether every access since the last READ's answer succeeded */
    move(connection, 1, request, sizeof *request);
    for (;;) {
        struct order order;
        move(connection, 0, &order, sizeof order);
        word *operands = order.operands;
        if (order.kind == RETURN) {
            if (!is_valid) raise(SIGSEGV); /* As the store itself would have */
            return operands[0];
        } else if (order.kind == CALL) {
            any_function *function = (any_function *)order.address;
            word result = function(operands[0], operands[1], operands[2], operands[3]);
            move(connection, 1, &result, sizeof result);
        } else if (order.kind == BACKTRACE) {
            void *frames[MOST_FRAMES] = {0};
            (void)backtrace(frames, MOST_FRAMES);
            move(connection, 1, frames, sizeof frames);
        } else {
            is_valid &= move(connection, order.kind == READ, (void *)order.address, operands[0]);
            if (order.kind == READ) {
                move(connection, 1, &is_valid, sizeof is_valid);
                is_valid = 1;
            }
        }
    }
}

static void *allocate(size_t size) {
    void *memory;
    return posix_memalign(&memory, 4096, size) ? NULL : memory;
}

/* Fresh pages, at the address if one is given. They take no memory until they are used. */
static void *map_pages(void *address, size_t size, int is_open) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
    void *pages = mmap(address, size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE, flags, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void print(const char *text, size_t size) {
    fwrite(text, 1, size, stdout);
    fflush(stdout);
}

/* With `is_for_child`, the connection belongs to a new copy of this process, named in `name`. */
static int open_connection(int is_for_child, word *name) {
    static struct sockaddr_un address = {AF_UNIX, ""};
    char *abstract_name = address.sun_path + 1; /* Kept, in case the host clears its environment */
    const char *given = getenv("SIMTLAB_SOCKET");
    if (given) strncpy(abstract_name, given, sizeof address.sun_path - 2);
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(abstract_name);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    while (connect(connection, (struct sockaddr *)&address, length))
        if (errno != EINTR) give_up();
    struct request greeting = {GREETING, {process, is_for_child, api_number, (word)api_table,
                                          (word)allocate, (word)free, (word)strlen, (word)print,
                                          (word)getpid, (word)map_pages}};
    *name = converse(connection, &greeting);
    return connection;
}

static word forward(struct request request) {
    pthread_mutex_lock(&lock);
    int connection = idle_count ? idle[--idle_count] : open_connection(0, &process);
    pthread_mutex_unlock(&lock);
    word result = converse(connection, &request);
    pthread_mutex_lock(&lock);
    if (idle_count < MOST_IDLE) idle[idle_count++] = connection;
    else close(connection);
    pthread_mutex_unlock(&lock);
    return result;
}

/* A child gets a copy of the API's objects, as it does of everything else. */
static void before_fork(void) {
    pthread_mutex_lock(&lock);
    if (process) child_connection = open_connection(1, &child_process);
}

static void after_fork_in_parent(void) {
    if (process) close(child_connection);
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void) {
    while (idle_count) close(idle[--idle_count]);
    if (process) idle[idle_count++] = child_connection;
    process = child_process;
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
