#include "core/base.h"
#include "core/text.h"
#include "io/gltf/gltf.h"

static VolMatch probe_gltf(const VolProbe *probe, const VolCall *call) {
  const char *head = (const char *)probe->head;

  if (probe->is_folder)
    return VOL_MATCH_NO;
  if (g_str_has_prefix(head, "glTF"))
    return VOL_MATCH_CERTAIN;
  if (head[strspn(head, "\ufeff \t\r\n")] == '{' &&
      (strstr(head, "\"asset\"") || strstr(head, "\"accessors\"")))
    return VOL_MATCH_LIKELY;
  return vol_has_extension(probe->path, ".gltf") || vol_has_extension(probe->path, ".glb")
           ? VOL_MATCH_NAME
           : VOL_MATCH_NO;
}

const VolFormat vol_format_gltf = {
  .name = "gltf",
  .summary = N_("glTF 2 mesh, for the web and for games"),
  .extensions = ".glb|.gltf",
  .kinds = VOL_KIND_MESH,
  .params = vol_mesh_params,
  .probe = probe_gltf,
  .read = vol_gltf_read,
  .write = vol_gltf_write,
};
