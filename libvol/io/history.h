/* The history that goes with a saved file: the steps that made it, as a recipe, and comments that
 * give the version and the checksums of the inputs. A writer that has room takes it with
 * vol_output_take_history() or as a token; otherwise it goes beside the file, as NAME.vol. */
#pragma once

#include "io/output.h"

#include <vol/table.h>

char *vol_history_compose(const void *data, const char *steps, VolJob *job, GError **error);

/* In save.c: as vol_save(), with these steps in place of those that the data hold. */
bool vol_save_with_steps(void *data, const char *steps, const char *path,
                         const char *const *options, VolJob *job, GError **error);

/* The history as one word of ASCII that needs no quoting in XML or JSON. It is found again anywhere
 * in the first 64 KiB of a file, so the format needs no reader. A space or a quote must follow. */
char *vol_history_take_token(VolOutput *output);

/* Writes an XML document, with the token after its declaration. */
bool vol_history_write_xml(VolOutput *output, const char *xml, size_t length, GError **error);

/* Commits an output, with a sidecar if its writer has not taken the history. */
bool vol_history_commit(VolOutput *output, VolJob *job, GError **error);

bool vol_history_is_sidecar(const char *path);

/* From wherever the file keeps it; fails if there is none. */
char *vol_history_load(const char *path, VolJob *job, GError **error);

/* The fields `recipe`, and the `version` and `inputs` of the last time that it was saved. */
VolRecord *vol_history_describe(const char *history);
