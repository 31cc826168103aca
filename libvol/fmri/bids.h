/* The names of BIDS files, and its inheritance principle. `path` is a scan's, and may be NULL; for
 * a volume, vol_data_get_origin() gives it. */
#pragma once

#include <vol/error.h>

/* The value of an entity in the file's name, as "01" for "run"; NULL if it has none. */
char *vol_bids_dup_entity(const char *path, const char *key);

/* The most specific file with this ending, as "events.tsv", that applies to the scan; or NULL. */
char *vol_bids_find(const char *path, const char *ending);

/* The paths of the JSON files that apply, the least specific first. */
GPtrArray *vol_bids_list_sidecars(const char *path);
