/* HDF5: the descriptor, and the door to the module that does the work. */
#include "io/hdf5.h"

#include "core/base.h"
#include "core/module.h"
#include "io/formats.h"

static const VolParam params[] = {
  {.name = "dataset",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_READING,
   .help = N_("HDF5 dataset to read")},
  {.name = "output-dataset",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_WRITING,
   .help = N_("Write one plain dataset of this name, in place of Volscope's layout")},
  {0},
};

extern const VolFormat vol_format_hdf5;

const VolHdf5Module *vol_hdf5_load_module(GError **error) {
  return vol_module_find("hdf5", "vol_hdf5_module", error);
}

/* The signature may follow a block of the user's, as in MATLAB's files. */
static bool has_signature(const VolProbe *probe) {
  for (size_t at = 0; at < probe->length; at = MAX(2 * at, 512))
    if (memcmp(probe->head + at, "\x89HDF\r\n\x1a\n", 8) == 0)
      return true;
  return false;
}

bool vol_hdf5_looks_like_minc(const VolProbe *probe) {
  return has_signature(probe) && memmem(probe->head, probe->length, "minc-2.0", 8);
}

static VolMatch probe_hdf5(const VolProbe *probe, const VolCall *call) {
  if (has_signature(probe))
    return vol_hdf5_looks_like_minc(probe) ? VOL_MATCH_LIKELY : VOL_MATCH_CERTAIN;
  return !probe->is_folder && vol_format_match_extension(&vol_format_hdf5, probe->path)
           ? VOL_MATCH_NAME
           : VOL_MATCH_NO;
}

static void *read_hdf5(const char *path, VolCall *call, GError **error) {
  const VolHdf5Module *module = vol_hdf5_load_module(error);

  return module ? module->read(path, call, error) : NULL;
}

static bool write_hdf5(void *data, VolOutput *output, VolCall *call, GError **error) {
  const VolHdf5Module *module = vol_hdf5_load_module(error);

  return module && module->write(data, output, call, error);
}

const VolFormat vol_format_hdf5 = {
  .name = "hdf5",
  .summary = N_("HDF5: Volscope's own layout with its pyramid, or any plain dataset"),
  .extensions = ".h5|.hdf5",
  .params = params,
  .probe = probe_hdf5,
  .read = read_hdf5,
  .write = write_hdf5,
};
