/* The numbers of the empty tables, as a binary heap with the lowest on top. */
#ifndef CRP_VACANCIES_H
#define CRP_VACANCIES_H

#include <stdint.h>

typedef struct {
    int32_t *numbers; /* its owner keeps room for every table */
    int64_t count;
} crp_vacancies;

static inline void crp_vacancies_add(crp_vacancies *heap, int64_t number) {
    int64_t place = heap->count++;
    for (; place > 0 && heap->numbers[(place - 1) / 2] > number; place = (place - 1) / 2)
        heap->numbers[place] = heap->numbers[(place - 1) / 2];
    heap->numbers[place] = (int32_t)number;
}

static inline int64_t crp_vacancies_take_lowest(crp_vacancies *heap) {
    int32_t *numbers = heap->numbers, lowest = numbers[0], moved = numbers[--heap->count];
    int64_t place = 0;
    for (int64_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && numbers[child + 1] < numbers[child];
        if (moved < numbers[child])
            break;
        numbers[place] = numbers[child];
    }
    numbers[place] = moved;
    return lowest;
}

#endif
