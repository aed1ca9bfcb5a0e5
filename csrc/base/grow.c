#define _DEFAULT_SOURCE /* for madvise */

#include "grow.h"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

void *crp_reallocate(void *block, size_t bytes) {
    block = realloc(block, bytes);
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages would cost more than seating the customers who fill them. */
    const size_t huge_page = 1 << 21; /* A block twice as long holds a whole one. */
    if (block && bytes >= 2 * huge_page) {
        size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((void *)((uintptr_t)block - into_page), into_page + bytes, MADV_HUGEPAGE);
    }
#endif
    return block;
}
