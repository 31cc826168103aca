/* Tables and records on screen. */
#pragma once

#include <gtk/gtk.h>
#include <vol/table.h>

/* More would make the window slow. */
enum { VOLSCOPE_MOST_COLUMNS = 32 };

/* A click on a heading sorts. Selecting a row activates `action`, a static string, with its number
 * in the table as an int64. */
GtkWidget *volscope_table_view_new(VolTable *table, const char *action);

GtkWidget *volscope_record_view_new(const VolRecord *record);
