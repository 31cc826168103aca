/* Voxels with no header. The user says what the file does not. */
#include "core/base.h"
#include "core/text.h"
#include "io/fit.h"
#include "io/formats.h"
#include "io/voxels.h"
#include "model/volume.h"
#include "op/call.h"

extern const VolFormat vol_format_raw;

static const VolParam params[] = {
  {.name = "raw-shape",
   .type = VOL_PARAM_INTS,
   .min = 1,
   .max = VOL_MAX_LENGTH,
   .min_length = 3,
   .max_length = 4,
   .help = N_("Size of a raw input, as X,Y,Z or X,Y,Z,FRAMES, fastest axis first")},
  {.name = "raw-type",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_SCALAR_TYPE_NAMES "|rgb24|rgba32",
   .help = N_("Voxel type of a raw input")},
  {.name = "raw-offset",
   .type = VOL_PARAM_INT,
   .max = 0x1p53,
   .help = N_("Bytes before the first voxel. With this, bytes may follow the last one too")},
  {.name = "raw-byte-order",
   .type = VOL_PARAM_CHOICE,
   .choices = "little|big",
   .fallback = "little",
   .help = N_("Byte order of raw files")},
  {.name = "raw-spacing",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POSITIVE,
   .unit = "mm",
   .max_length = 3,
   .help = N_("Voxel size of a raw input: one number, or X,Y,Z")},
  {0},
};

static const VolCapacity capacity = {"Raw", VOL_SCALAR_TYPES | VOL_COLOUR_TYPES, VOL_HOLDS_FRAMES};

static bool is_big_endian(const VolCall *call) {
  return vol_call_get_choice(call, "raw-byte-order") == 1;
}

static uint64_t get_offset(const VolCall *call) {
  return vol_call_has(call, "raw-offset") ? vol_call_get_int(call, "raw-offset") : 0;
}

static bool describe(const VolCall *call, VolHeader *header, GError **error) {
  int rank;
  const double *shape = vol_call_get_list(call, "raw-shape", &rank);
  double spacing[3];

  *header = vol_header_make(VOL_UINT8 + vol_call_get_choice(call, "raw-type"), 1, 1, 1);
  for (int axis = 0; axis < rank; axis++)
    header->shape[axis] = (int64_t)shape[axis];
  header->axis = rank == 4 ? VOL_AXIS_TIME : VOL_AXIS_NONE;

  if (vol_call_has(call, "raw-spacing")) {
    if (!vol_call_get_per_axis(call, "raw-spacing", spacing, error))
      return false;
    for (int axis = 0; axis < 3; axis++) {
      header->affine.m[axis][axis] = spacing[axis];
      header->units[axis] = VOL_UNIT_MM;
    }
  }
  return vol_header_check(header, error);
}

static bool is_described(const VolCall *call) {
  return vol_call_has(call, "raw-shape") && vol_call_has(call, "raw-type");
}

static void fail_undescribed(uint64_t size, GError **error) {
  static const VolType usual[] = {VOL_UINT8, VOL_UINT16, VOL_FLOAT32};
  g_autoptr(GString) hints = g_string_new(NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
    size_t voxel_size = vol_type_get_size(usual[i]);
    int side = (int)lround(cbrt((double)size / (double)voxel_size));

    if (voxel_size * side * side * side == size)
      g_string_append_printf(hints, _(". Its size would suit --raw-shape %d,%d,%d --raw-type %s"),
                             side, side, side, vol_type_get_name(usual[i]));
  }
  vol_fail(error, VOL_ERROR_AMBIGUOUS,
           _("The file has no header. Give --raw-shape X,Y,Z and --raw-type, or open the .mhd or "
             ".nhdr file that goes with it%s"),
           hints->str);
}

/* A wrong shape or type gives a picture too, so only an exact size is taken on trust. */
static bool check_size(const VolHeader *header, VolStream *stream, const VolCall *call,
                       GError **error) {
  uint64_t bytes = vol_header_count_bytes(header);
  uint64_t size = vol_stream_get_bound(stream);

  if (vol_call_has(call, "raw-offset"))
    return true;
  if (vol_stream_get_encoding(stream) == VOL_GZIP)
    return vol_stream_declares_size(stream, bytes) ||
           vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is truncated, or does not unpack to the %s bytes that --raw-shape "
                      "and --raw-type describe"),
                    vol_format_int((int64_t)bytes).text);
  return size == bytes ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  size < bytes ? _("The file has %s bytes, and --raw-shape and --raw-type describe "
                                   "%s: one of them is wrong, or the file is truncated")
                               : _("The file has %s bytes, and --raw-shape and --raw-type describe "
                                   "only %s. If the rest is a header, give --raw-offset"),
                  vol_format_int((int64_t)size).text, vol_format_int((int64_t)bytes).text);
}

/* Voxels may begin with gzip's signature by chance, so here the name decides. */
static void *read_raw(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolLayout layout = {0, vol_has_extension(path, ".gz") ? VOL_GZIP : VOL_RAW, get_offset(call),
                      is_big_endian(call), NULL};
  g_autoptr(VolStream) stream = vol_stream_open(path, 0, layout.encoding, job, error);
  VolHeader header;

  if (stream && !is_described(call)) {
    fail_undescribed(vol_stream_get_bound(stream), error);
    return NULL;
  }
  if (!stream || !describe(call, &header, error) || !check_size(&header, stream, call, error))
    return NULL;
  return vol_voxels_load(&header, path, &layout, job, error);
}

static bool write_raw(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolVolume) volume = vol_fit(data, &capacity, job, error);
  VolPacking packing = {
    .encoding = vol_has_extension(vol_output_get_path(output), ".gz") ? VOL_GZIP : VOL_RAW,
    .big_endian = is_big_endian(call),
  };

  if (!volume)
    return false;

  const VolHeader *header = vol_volume_get_header(volume);
  g_autoptr(GString) shape = g_string_new(NULL);

  for (int axis = 0; axis < 3 + (header->shape[3] > 1); axis++)
    g_string_append_printf(shape, "%s%d", axis > 0 ? "," : "", (int)header->shape[axis]);
  vol_job_warn(job, _("A raw file has no header. Read it with --raw-shape %s --raw-type %s%s"),
               shape->str, vol_type_get_name(header->type),
               packing.big_endian ? " --raw-byte-order big" : "");
  return vol_voxels_save(output, volume, &packing, job, error);
}

/* The options reach every input of a command, so they must not capture a mask in another format. */
static VolMatch probe_raw(const VolProbe *probe, const VolCall *call) {
  bool is_named = vol_format_match_extension(&vol_format_raw, probe->path) > 0;
  VolHeader header;

  if (probe->is_folder)
    return VOL_MATCH_NO;
  if (is_described(call) && describe(call, &header, NULL) &&
      (is_named || probe->size == get_offset(call) + vol_header_count_bytes(&header)))
    return VOL_MATCH_ASKED;
  return is_named || vol_call_has(call, "raw-shape") ? VOL_MATCH_NAME : VOL_MATCH_NO;
}

const VolFormat vol_format_raw = {
  .name = "raw",
  .summary = N_("Voxels with no header"),
  .extensions = ".raw|.raw.gz",
  .params = params,
  .probe = probe_raw,
  .read = read_raw,
  .write = write_raw,
};
