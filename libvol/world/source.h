/* Where the regions that were never edited come from. All the copies of a world share one source,
 * which does not change once a region has been read. */
#pragma once

#include "world/settings.h"
#include "world/volworld/file.h"

#include <vol/generator.h>

typedef struct {
  VolWorldFile *file; /* or NULL; within `home`, a region that it lacks is air */
  VolBlockBox home;
  VolBlockBox land; /* all that the generator fills; empty without one */

  const VolGenerator *generator; /* NULL if there is land, but its generator is missing */
  char *name;
  VolOp op; /* holds the generator's parameters, for the call */
  VolCall *call;
  VolLand told;
  VolBlockMaterial palette[VOL_MATERIALS];
} VolWorldSource;

void vol_source_free(void *data);

/* The error suggests a near name. */
const VolGenerator *vol_generator_find(const char *name, GError **error);

/* Lays out the land of the settings' generator, and prepares that. */
bool vol_source_start(VolWorldSource *source, const VolWorldSettings *settings, VolJob *job,
                      GError **error);

/* A VolReader of one whole region, which starts as air. */
bool vol_source_load(void *data, const VolTile *into, GError **error);
