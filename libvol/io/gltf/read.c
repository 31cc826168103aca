/* Flattens the scene into one mesh. */
#include "core/base.h"
#include "io/gltf/pose.h"

enum { MOST_PRIMITIVES = 1 << 22 };

/* Of vertices, triangles and primitives. */
typedef struct {
  double counts[3];
} Size;

static const cJSON *get_primitives(const cJSON *mesh) {
  return vol_gltf_get_first(vol_gltf_get(mesh, "primitives"));
}

static const Size *measure_mesh(VolGltf *gltf, GHashTable *sizes, const cJSON *mesh,
                                GError **error) {
  Size *size = g_hash_table_lookup(sizes, mesh);

  if (size)
    return size;

  size = g_new0(Size, 1);
  g_hash_table_insert(sizes, (void *)mesh, size);
  for (const cJSON *item = get_primitives(mesh); item; item = item->next, size->counts[2]++)
    if (!vol_gltf_count_primitive(gltf, item, size->counts, error))
      return NULL;
  return size;
}

/* A small file can hold a mesh many times over, so all is counted before any is made. */
static bool check_size(VolGltf *gltf, const GArray *instances, GError **error) {
  g_autoptr(GHashTable) sizes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Size total = {0};

  for (guint i = 0; i < instances->len; i++) {
    const Size *size =
      measure_mesh(gltf, sizes, g_array_index(instances, VolGltfInstance, i).mesh, error);

    if (!size)
      return false;
    for (int kind = 0; kind < 3; kind++)
      total.counts[kind] += size->counts[kind];
  }
  if (total.counts[2] > MOST_PRIMITIVES)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The scene has more than 2^22 primitives, which is the limit"));
  return vol_soup_check_room(gltf->soup, total.counts[0], total.counts[1], error);
}

static void warn_of_losses(const VolGltf *gltf) {
  VolJob *job = gltf->soup->job;

  if (gltf->has_lines)
    vol_job_warn(job, _("Lines are left out"));
  if (gltf->has_points && gltf->soup->triangles->len > 0)
    vol_job_warn(job, _("Points are left out, as the file has triangles too"));
  if (gltf->has_copies)
    vol_job_warn(job, _("The copies that EXT_mesh_gpu_instancing makes are left out; export it "
                        "without that"));
}

static bool read_file(VolSoup *soup, const char *path, GError **error) {
  g_auto(VolGltf) gltf = {0};
  g_autoptr(GArray) instances = g_array_new(false, false, sizeof(VolGltfInstance));

  if (!vol_gltf_open(&gltf, soup, path, error) ||
      !vol_gltf_find_instances(&gltf, instances, error) || !check_size(&gltf, instances, error))
    return false;

  const cJSON *extras = vol_gltf_get(vol_gltf_get(gltf.root, "asset"), "extras");
  char *comments = cJSON_GetStringValue(vol_gltf_get(extras, "volscope"));

  for (char *line; comments && (line = vol_text_cut_line(&comments));)
    vol_soup_read_comment(soup, line);

  for (guint i = 0; i < instances->len; i++) {
    const VolGltfInstance *instance = &g_array_index(instances, VolGltfInstance, i);

    for (const cJSON *item = get_primitives(instance->mesh); item; item = item->next)
      if (!vol_gltf_add_primitive(&gltf, item, instance, error))
        return false;
  }
  warn_of_losses(&gltf);
  return true;
}

void *vol_gltf_read(const char *path, VolCall *call, GError **error) {
  g_auto(VolSoup) soup = {0};

  if (!vol_soup_open(&soup, path, vol_call_get_job(call), error) || !read_file(&soup, path, error))
    return NULL;
  return vol_soup_finish(&soup, true, call, error);
}
