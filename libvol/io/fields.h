/* Headers of text: their lines and their named fields. */
#pragma once

#include <stdio.h>
#include <vol/job.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

FILE *vol_fields_open(const char *path, VolJob *job, GError **error);

/* The next line, without its LF or CRLF. False at the end, and at a line too long for a header. */
bool vol_fields_read_line(FILE *file, GString *line);

/* A table from names to values. Names match whatever their case and spaces. */
GHashTable *vol_fields_new(void);

/* Fails if a header has given more of them than any real one does. */
bool vol_fields_check_count(GHashTable *fields, GError **error);

/* Adds "name SEPARATOR value", if the line is that. */
bool vol_fields_add(GHashTable *fields, const char *line, const char *separator);

/* Words apart by spaces or commas. One in quotes or round brackets is given whole, without them.
 * It stops after more words than any field has. */
char **vol_fields_split(const char *text);

/* Exactly `count` numbers. An absent field is an error. */
bool vol_fields_get_reals(GHashTable *fields, const char *name, double *values, int count,
                          GError **error);
bool vol_fields_get_ints(GHashTable *fields, const char *name, int64_t *values, int count,
                         GError **error);

/* One finite number, or else `fallback`. */
double vol_fields_get_real(GHashTable *fields, const char *name, double fallback);

/* Whether `word` is one of "first|second", in any letter case. It may be NULL. */
bool vol_is_one_of(const char *word, const char *words);
