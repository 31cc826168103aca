/* The part that all kinds of data start with. */
#pragma once

#include <vol/data.h>

struct VolData {
  VolKind kind;
  gatomicrefcount references;
  GDestroyNotify finalize; /* frees what the kind adds, not the struct itself */
  char *path;
  char *origin; /* the path of the file that the data were made from */
  char *history;
  GPtrArray *sources; /* of VolSource: the files that the data were made from; or NULL */
  GStrv options;      /* those that its file was read with, as names and values in turn; or NULL */
  VolRecord *details; /* what a reader knows beyond the data, for `info`; or NULL */
  GPtrArray *notes;   /* of strings: what is suspect about the file, for `info`; or NULL */
};

/* A zeroed struct of `size` bytes whose first member is a VolData. */
void *vol_data_new(VolKind kind, size_t size, GDestroyNotify finalize);

/* The file that the data were loaded from, or NULL. */
const char *vol_data_get_path(const void *data);

/* That, or else the file that their chain of first inputs began with; or NULL. */
const char *vol_data_get_origin(const void *data);

/* Appends the options that its file was read with, as words of a recipe. */
void vol_data_append_options(const void *data, GString *line);

/* These change the data, so they are only for its creator. */
void vol_data_set_history(void *data, const char *history);
void vol_data_set_sources(void *data, GPtrArray *sources);
void vol_data_set_origin(void *data, const char *path);
VolRecord *vol_data_edit_details(void *data);
void vol_data_add_note(void *data, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "volume": for JSON. */
const char *vol_kind_get_name(VolKind kind);

/* "a volume or a mesh": translated, for messages. */
char *vol_kinds_describe(VolKind kinds);
