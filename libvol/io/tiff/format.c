/* TIFF and BigTIFF stacks: the descriptor, and reading. */
#include "io/tiff/tiff.h"

#include "core/base.h"
#include "core/text.h"
#include "io/choices.h"
#include "io/voxels.h"

#include <vol/call.h>

static const VolParam params[] = {
  VOL_PARAM_SERIES,
  VOL_PARAM_COMPRESS,
  {.name = "bigtiff",
   .type = VOL_PARAM_BOOL,
   .flags = VOL_PARAM_WRITING,
   .fallback = "false",
   .help = N_("Write BigTIFF even if the file is under 4 GiB")},
  {0},
};

bool vol_tiff_has_signature(const uint8_t *head) {
  return (memcmp(head, "II", 2) == 0 && (head[2] == 42 || head[2] == 43) && head[3] == 0) ||
         (memcmp(head, "MM", 2) == 0 && head[2] == 0 && (head[3] == 42 || head[3] == 43));
}

static bool check_alike(const VolTiff *tiff, GError **error) {
  const VolPage *first = tiff->pages->pdata[0];

  for (guint i = 1; i < tiff->pages->len; i++) {
    const VolPage *page = tiff->pages->pdata[i];

    if (vol_page_matches(page, first))
      continue;

    g_autofree char *found = vol_page_describe(page);
    g_autofree char *wanted = vol_page_describe(first);

    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The pages make no volume: page %u is %s, and the first is %s"),
                    i / tiff->planes + 1, found, wanted);
  }
  return tiff->pages->len % tiff->planes == 0 ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The pages differ in their number of channels"));
}

/* ImageJ past 4 GiB, and tifffile on request, describe one page and let the rest follow it. */
static bool add_implied_pages(VolTiff *tiff, double count, GError **error) {
  const VolPage *first = tiff->pages->pdata[0];
  uint64_t bytes = vol_page_count_bytes(first);

  if (tiff->pages->len > 1 || !first->offsets || first->block[0] != first->width ||
      first->block[1] != first->height || count > VOL_MOST_PAGES)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is truncated, or its description is wrong: it has %u pages of %s"),
                    tiff->pages->len, vol_format_real(count).text);
  if (!vol_voxels_check_room((uint64_t)fmin(count * (double)bytes, 0x1p62), first->offsets[0],
                             tiff->size, error))
    return false;

  for (int64_t i = 1; i < (int64_t)count; i++) {
    VolPage *page = vol_page_new(first->path, first->width, first->height, first->type);

    page->samples = first->samples;
    vol_page_place(page, first->offsets[0] + i * bytes, first->big_endian);
    g_ptr_array_add(tiff->pages, page);
  }
  return true;
}

static void *read_tiff(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolTiff) tiff = vol_tiff_scan(path, job, error);

  if (!tiff)
    return NULL;
  if (vol_ome_is_present(tiff))
    return vol_ome_load(tiff, vol_call_get_text(call, "series"), job, error);

  g_auto(VolTiffStack) stack = vol_tiff_describe(tiff);
  double count =
    (double)stack.sizes[0] * (double)stack.sizes[1] * (double)stack.sizes[2] * tiff->planes;

  if (!check_alike(tiff, error) ||
      (count > tiff->pages->len && !add_implied_pages(tiff, count, error)))
    return NULL;

  /* Pages that were added one by one each describe only themselves. */
  if (count < tiff->pages->len) {
    if (count > tiff->planes)
      vol_job_warn(job, _("The description counts %d of the %u pages, so all are taken as slices"),
                   (int)count, tiff->pages->len);
    memcpy(stack.sizes, (int64_t[]){tiff->pages->len / tiff->planes, 1, 1}, sizeof stack.sizes);
    g_strlcpy(stack.order, "Z", sizeof stack.order);
  }
  return vol_tiff_load_stack(&stack, tiff->pages, tiff->planes, job, error);
}

static VolMatch probe_tiff(const VolProbe *probe, const VolCall *call) {
  return !probe->is_gzip && vol_tiff_has_signature(probe->head) ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

const VolFormat vol_format_tiff = {
  .name = "tiff",
  .summary = N_("TIFF and BigTIFF stacks, with the axes and calibration of ImageJ or OME"),
  .extensions = ".tif|.tiff|.ome.tif|.ome.tiff",
  .params = params,
  .probe = probe_tiff,
  .read = read_tiff,
  .write = vol_tiff_write,
};
