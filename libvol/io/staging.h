/* Where a result waits until it is whole.
 *
 * NAME is written as .NAME.part beside it. That name is fixed and the file is locked, so the next
 * write of NAME takes over whatever a killed process left.
 *
 * Other files of the same result wait in the folder .NAME.parts, under the same lock. No system
 * call replaces several files, so once all are synced that folder is renamed .NAME.ready. From then
 * on the result counts as written: whoever finds such a folder moves the rest into place. */
#pragma once

#include <vol/error.h>

typedef struct {
  char *target;    /* the path, with links followed */
  char *temporary; /* .NAME.part */
  char *folder;    /* .NAME.parts */
  char *ready;     /* .NAME.ready */
  int file;        /* the temporary, open and locked; or -1 */
  bool has_folder;
  bool is_settled; /* there is nothing to take back */
} VolStaging;

/* Opens an empty `file`. Clear the staging even if this fails. */
bool vol_staging_open(VolStaging *staging, const char *path, GError **error);

/* Opens another file, which will go beside the first under the last part of `path`. -1 on failure.
 */
int vol_staging_add(VolStaging *staging, const char *path, GError **error);

/* The files must have been synced. */
bool vol_staging_commit(VolStaging *staging, GError **error);

/* Removes all that was not committed. */
void vol_staging_clear(VolStaging *staging);

/* For a reader: finishes a commit of `path` that was cut off. */
bool vol_staging_recover(const char *path, GError **error);
