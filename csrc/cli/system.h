/* What the binary needs beyond standard C, on POSIX systems and on Windows. Include it first. */
#ifndef CRP_SYSTEM_H
#define CRP_SYSTEM_H

#define _POSIX_C_SOURCE 200809L
#define _CRT_RAND_S

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32

#include <fcntl.h>
#include <io.h>

static inline uint32_t crp_pick_seed(void) {
    unsigned seed;
    rand_s(&seed);
    return seed;
}

/* The same bytes as elsewhere: no carriage returns. */
static inline void crp_set_up_output(void) {
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
}

/* The C runtime reports a pipe that is being closed as EINVAL. */
static inline bool crp_is_closed_pipe(int error) {
    return error == EPIPE || error == EINVAL;
}

#else

#include <signal.h>
#include <time.h>
#include <unistd.h>

/* The process number tells apart runs that start together. */
static inline uint32_t crp_pick_seed(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t nanoseconds = (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
    return (uint32_t)(nanoseconds + (uint64_t)getpid() * 2654435761u);
}

/* A closed pipe is then an error of a write, not the end of the program. */
static inline void crp_set_up_output(void) {
    signal(SIGPIPE, SIG_IGN);
}

static inline bool crp_is_closed_pipe(int error) {
    return error == EPIPE;
}

#endif
#endif
