/* Arrays that grow. */
#ifndef CRP_GROW_H
#define CRP_GROW_H

#include <inttypes.h>
#include <stdlib.h>

#include "status.h"

/* realloc, with huge pages for a large block where the system has them. */
void *crp_reallocate(void *block, size_t bytes);

/* Makes the allocated `array`, now of `room` items, hold `needed`. It at least doubles, so growing
 * costs a constant for each item. On failure it returns from the caller and changes nothing. */
#define CRP_GROW(array, room, needed, error)                                                       \
    do {                                                                                           \
        if ((needed) > (room)) {                                                                   \
            int64_t wanted = (needed) > 2 * (room) ? (needed) : 2 * (room);                        \
            void *grown = crp_reallocate(array, (size_t)wanted * sizeof *(array));                 \
            if (!grown)                                                                            \
                return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId64 " values", wanted); \
            (array) = grown;                                                                       \
            (room) = wanted;                                                                       \
        }                                                                                          \
    } while (0)

#endif
