/* Every benchmark. A new one is declared here and listed in main.c. */
#ifndef PERF_CASES_H
#define PERF_CASES_H

#include "perf/workload.h"

extern const workload add_workload, increments_workload, fills_workload, stores_workload;
extern const workload chain_workload, heat_workload, cg_workload;

void measure_launch(const settings *settings, result *result);
void measure_scaling(const settings *settings, result *result);
void measure_kernel_growth(const settings *settings, result *result);
void measure_window_growth(const settings *settings, result *result);
void measure_shuffle_cold(const settings *settings, result *result);
void measure_shuffle_warm(const settings *settings, result *result);
void measure_csr(const settings *settings, result *result);
void measure_maps(const settings *settings, result *result);
void measure_host_tasks(const settings *settings, result *result);

#endif
