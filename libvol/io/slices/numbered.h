/* Finding the series among the names of numbered files. */
#pragma once

#include <vol/job.h>

/* The names of one series, in the order of their numbers. Several series are listed as choices
 * such as "slice_#.tif", of which `wanted` picks one. A gap in the numbers is refused, and names
 * that belong to no series get a warning. The result borrows from `names`, which is not empty. */
GPtrArray *vol_numbered_choose(const GPtrArray *names, const char *wanted, VolJob *job,
                               GError **error);
