#include "batch.h"

crp_status crp_processes_init(crp_process *processes, const double *concentrations,
                              const double *discounts, int64_t n, crp_error *error) {
    for (int64_t i = 0; i < n; i++)
        CRP_TRY(crp_process_init(processes + i, concentrations[i], discounts[i], error));
    return CRP_OK;
}
