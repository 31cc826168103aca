/* A folder of numbered TIFF or PNG files, a slice in each. */
#include "core/base.h"
#include "core/file.h"
#include "io/choices.h"
#include "io/fields.h"
#include "io/slices/numbered.h"
#include "io/slices/png-slice.h"
#include "io/tiff/tiff.h"

#include <vol/call.h>

static const VolParam params[] = {VOL_PARAM_SERIES, {0}};

/* Hidden files include the "._slice.tif" that macOS leaves on other disks. */
static GPtrArray *list_pictures(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

  for (const char *name; folder && (name = g_dir_read_name(folder));)
    if (*name != '.' && vol_is_one_of(strrchr(name, '.'), ".tif|.tiff|.png"))
      g_ptr_array_add(names, g_strdup(name));
  return names;
}

/* A PNG file is dressed as a TIFF file of one page, which says nothing about itself. */
static VolTiff *scan(const char *path, VolJob *job, GError **error) {
  vol_autoclose int file = vol_file_open(path, NULL, job, error);
  uint8_t head[8];

  if (file < 0 || !vol_file_read(file, 0, head, sizeof head, error))
    return NULL;
  if (!vol_png_has_signature(head))
    return vol_tiff_scan(path, job, error);

  VolPage *page = vol_png_scan(path, job, error);

  if (!page)
    return NULL;

  VolTiff picture = {.pages = vol_pages_new(), .planes = 1, .description = g_strdup("")};

  g_ptr_array_add(picture.pages, page);
  return g_memdup2(&picture, sizeof picture);
}

static bool check_alike(const VolTiff *picture, const VolTiff *first, const char *first_name,
                        GError **error) {
  for (guint i = 0; i < picture->pages->len; i++) {
    if (vol_page_matches(picture->pages->pdata[i], first->pages->pdata[0]))
      continue;

    g_autofree char *found = vol_page_describe(picture->pages->pdata[i]);
    g_autofree char *wanted = vol_page_describe(first->pages->pdata[0]);

    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The slices differ in size or type: this one is %s, and %s is %s"), found,
                    first_name, wanted);
  }
  return (picture->pages->len == first->pages->len && picture->planes == first->planes &&
          first->pages->len % first->planes == 0) ||
         vol_fail(error, VOL_ERROR_FORMAT, _("It has %u pages or channels, and %s has %u"),
                  picture->pages->len, first_name, first->pages->len);
}

/* Gives the first file, and adds the pages of all. */
static VolTiff *scan_all(const char *folder, const GPtrArray *names, GPtrArray *pages, VolJob *job,
                         GError **error) {
  g_autoptr(VolTiff) first = NULL;

  for (guint i = 0; i < names->len; i++) {
    g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
    g_autoptr(VolTiff) picture = vol_job_check(job, error) ? scan(path, job, error) : NULL;

    if (!picture || !check_alike(picture, first ?: picture, names->pdata[0], error)) {
      vol_file_blame(names->pdata[i], error);
      return NULL;
    }
    for (guint page = 0; page < picture->pages->len; page++)
      g_ptr_array_add(pages, vol_page_ref(picture->pages->pdata[page]));
    if (!first)
      first = g_steal_pointer(&picture);
    vol_job_report(job, (double)i / names->len);
  }
  return g_steal_pointer(&first);
}

/* The first file gives the calibration. What it says of the axes is about itself, not the folder.
 */
static void *read_slices(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(GPtrArray) names = list_pictures(path);
  g_autoptr(GPtrArray) chosen =
    vol_numbered_choose(names, vol_call_get_text(call, "series"), job, error);
  g_autoptr(GPtrArray) pages = vol_pages_new();
  g_autoptr(VolTiff) first = chosen ? scan_all(path, chosen, pages, job, error) : NULL;

  if (!first)
    return NULL;

  int planes = first->planes;
  int64_t depth = first->pages->len / planes;
  g_auto(VolTiffStack) stack = vol_tiff_describe(first);

  if (vol_ome_is_present(first))
    vol_ome_describe(first, &stack);
  if (depth > 1 && chosen->len > 1)
    vol_job_warn(job, _("Each file has %d pages, so the files are taken as frames"), (int)depth);

  g_clear_pointer(&stack.extras, g_free);
  g_strlcpy(stack.order, "ZT", sizeof stack.order);
  stack.sizes[VOL_TIFF_Z] = depth > 1 ? depth : chosen->len;
  stack.sizes[VOL_TIFF_C] = 1;
  stack.sizes[VOL_TIFF_T] = depth > 1 ? chosen->len : 1;
  return vol_tiff_load_stack(&stack, pages, planes, job, error);
}

/* A picture or two may lie beside the folders of a DICOM disc. */
static VolMatch probe_slices(const VolProbe *probe, const VolCall *call) {
  if (!probe->is_folder)
    return VOL_MATCH_NO;

  g_autoptr(GPtrArray) names = list_pictures(probe->path);

  return names->len > 2 ? VOL_MATCH_CERTAIN : names->len > 0 ? VOL_MATCH_NAME : VOL_MATCH_NO;
}

const VolFormat vol_format_slices = {
  .name = "slices",
  .summary = N_("A folder of numbered TIFF or PNG slices"),
  .params = params,
  .probe = probe_slices,
  .read = read_slices,
};
