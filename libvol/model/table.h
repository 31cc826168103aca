/* The parts of tables and records that only the library and its two programs use. */
#pragma once

#include <vol/table.h>

/* Ignores letter case; -1 if there is no such column. */
int vol_table_find_column(const VolTable *table, const char *name);

void vol_record_set_reals(VolRecord *record, const char *name, const double *values, int count);
void vol_record_set_ints(VolRecord *record, const char *name, const int64_t *values, int count);
