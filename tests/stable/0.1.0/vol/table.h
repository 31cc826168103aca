/* Tables of measurements, and records: the named figures that `stats` or `info` give. */
#pragma once

#include <vol/data.h>

G_BEGIN_DECLS

typedef enum { VOL_COLUMN_REAL, VOL_COLUMN_INT, VOL_COLUMN_TEXT } VolColumnType;

VolTable *vol_table_new(int64_t rows);

/* Each adds a column and returns its cells, all zero, for the creator to fill. The table frees
 * texts with g_free(). A missing value is NaN or NULL. */
double *vol_table_add_reals(VolTable *table, const char *name);
int64_t *vol_table_add_ints(VolTable *table, const char *name);
char **vol_table_add_texts(VolTable *table, const char *name);

int64_t vol_table_count_rows(const VolTable *table);
int vol_table_count_columns(const VolTable *table);
const char *vol_table_get_name(const VolTable *table, int column);
VolColumnType vol_table_get_type(const VolTable *table, int column);

/* NaN in a text column. */
double vol_table_get_real(const VolTable *table, int64_t row, int column);

/* Any cell as text that reads back exactly, in any locale. NULL if the value is missing. */
char *vol_table_dup_text(const VolTable *table, int64_t row, int column);

/* Fields keep the order in which they were first set. */
VolRecord *vol_record_new(void);

/* Takes a floating reference. A field is a boolean, number, string, array, a{sv} or maybe. */
void vol_record_set(VolRecord *record, const char *name, GVariant *value);
void vol_record_set_real(VolRecord *record, const char *name, double value);
void vol_record_set_int(VolRecord *record, const char *name, int64_t value);
void vol_record_set_text(VolRecord *record, const char *name, const char *value);

/* NaN if the field is absent or not a number. */
double vol_record_get_real(const VolRecord *record, const char *name);

/* All the fields, as a{sv}. */
GVariant *vol_record_dup_fields(const VolRecord *record);

G_END_DECLS
