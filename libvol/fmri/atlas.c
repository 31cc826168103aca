#include "fmri/atlas.h"

#include "model/data.h"

bool vol_call_load_atlas_names(const VolCall *call, VolLookup **names, GError **error) {
  const char *origin = vol_data_get_origin(vol_call_get_input(call, "atlas"));
  const char *given = vol_call_get_text(call, "lookup");
  g_autofree char *path = given || !origin ? g_strdup(given) : vol_lookup_find_beside(origin);

  *names = path ? vol_lookup_load(path, error) : NULL;
  return *names || !path;
}
