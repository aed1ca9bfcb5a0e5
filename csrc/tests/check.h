/* What the C tests share: a check, and an allocator that fails on demand. Include it once. */
#ifndef CRP_CHECK_H
#define CRP_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* How many allocations succeed before one fails; negative for no failure. The linker's --wrap
 * sends every allocation through here. */
static long until_failure = -1;

static bool allocation_fails(void) {
    return until_failure >= 0 && until_failure-- == 0;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);

void *__wrap_malloc(size_t size) {
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return allocation_fails() ? NULL : __real_realloc(block, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return allocation_fails() ? NULL : __real_aligned_alloc(alignment, size);
}

/* Runs `job` with its first allocation failing, then its second, and so on until it needs no more.
 * The job returns whether it was told of a failure. */
static inline void fail_each_allocation(const char *name, bool (*job)(void)) {
    for (long turn = 0;; turn++) {
        until_failure = turn;
        bool was_told = job(), has_failed = until_failure < 0;
        until_failure = -1;
        CHECK(was_told == has_failed);
        if (!has_failed) {
            CHECK(turn > 0);
            printf("%s: survived the failure of each of %ld allocations\n", name, turn);
            return;
        }
    }
}

#endif
