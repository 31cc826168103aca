/* What this process may use of the machine. */
#pragma once

#include <stdint.h>

/* The least of physical memory, the limits of the enclosing cgroups, and `ulimit -v` and `-d`. */
uint64_t vol_machine_get_memory(void);

/* What a new job starts with: the processors of the affinity, and most of that memory. */
int vol_machine_get_threads(void);
uint64_t vol_machine_get_budget(void);

/* Chooses those two for the whole process. Zero leaves the choice to the machine. */
void vol_machine_set_limits(int threads, uint64_t budget);

/* For a program: raises its limit on open files as far as it may. An input that is read in place
 * holds one, and a study can have thousands. */
void vol_machine_allow_open_files(void);
