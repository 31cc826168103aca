/* The data files that a detached header names. */
#pragma once

#include "io/payload.h"

#include <stdio.h>

/* Data files with numbers in their names, as "slice%03d.raw 1 40 1" gives them. */
typedef struct {
  char *pattern;
  int count; /* of the numbers after it */
  int64_t numbers[4];
} VolNumberedFiles;

/* False unless the text has a % in it. At most `most` numbers are taken from its end. */
bool vol_numbered_files_parse(VolNumberedFiles *files, const char *text, int most);
void vol_numbered_files_clear(VolNumberedFiles *files);

/* These add data files, named from the header's folder: one; one for each line that is left of the
 * header; or those of a pattern with one %d, given its first number, last number and step. */
void vol_payload_add_file(VolPayload *payload, const char *name);
void vol_payload_add_listed(VolPayload *payload, FILE *header);
bool vol_payload_add_numbered(VolPayload *payload, const VolNumberedFiles *files, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolNumberedFiles, vol_numbered_files_clear)
