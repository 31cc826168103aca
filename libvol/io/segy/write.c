/* Writes big-endian SEG-Y: with the headers that a cube came with, or else with new ones. */
#include "core/memory.h"
#include "io/fit.h"
#include "io/output.h"
#include "io/segy/segy.h"
#include "io/voxels.h"
#include "model/bricks.h"
#include "model/volume.h"
#include "op/engine.h"

#include <stdatomic.h>
#include <vol/call.h>
#include <zlib.h>

enum { LIVE = 1, STACKED = 4, LENGTHS = 1, LARGEST_SCALAR = 10000 };

typedef struct {
  const VolHeader *header;
  VolOutput *output;
  uint64_t first_trace;
  int64_t trace_bytes;
  int64_t traces;
  double interval; /* microseconds */

  /* With kept headers; otherwise the traces are sorted by inline, and start from `blank`. */
  uint8_t *records;
  uint32_t *cells;      /* the number of each cell's trace, from 1 */
  bool uses_line_bytes; /* if not, the line numbers are added at their standard place */
  uint8_t blank[SEGY_TRACE_HEADER_BYTES];
  double coordinate_factor;
  atomic_bool *loses_values;
} Writing;

static void clear_writing(Writing *writing) {
  vol_free(writing->records);
  vol_free(writing->cells);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writing, clear_writing)

/* The number of bytes, or 0 if the stream is damaged or holds more than `room`. */
static size_t inflate_records(GBytes *compressed, uint8_t *records, size_t room) {
  enum { STEP = 1 << 22 };
  z_stream stream = {.next_in = (uint8_t *)g_bytes_get_data(compressed, NULL),
                     .avail_in = g_bytes_get_size(compressed)};
  int status = inflateInit2(&stream, -MAX_WBITS);

  while (status == Z_OK && stream.avail_in > 0) {
    size_t done = stream.total_out;

    stream.next_out = records + done;
    stream.avail_out = MIN(room - done, STEP);
    status = inflate(&stream, Z_NO_FLUSH);
    vol_trim(records, done, STEP);
  }
  inflateEnd(&stream);
  return status == Z_OK ? stream.total_out : 0;
}

/* False if the records are of other line numbers than the volume now has. */
static bool place_records(Writing *writing) {
  const VolHeader *header = writing->header;

  for (int64_t trace = 0; trace < writing->traces; trace++) {
    const uint8_t *record = writing->records + trace * SEGY_RECORD_BYTES;
    int64_t index[2];

    for (int axis = 0; axis < 2; axis++) {
      int64_t offset = segy_get(record, SEGY_RECORD_LINE(axis), true) - header->first_line[axis];

      index[axis] = header->line_step[axis] ? offset / header->line_step[axis] : -1;
      if (index[axis] < 0 || index[axis] >= header->shape[axis])
        return false;
    }

    uint32_t *cell = &writing->cells[index[0] + header->shape[0] * index[1]];

    if (*cell)
      return false;
    *cell = trace + 1;
    writing->uses_line_bytes |=
      segy_get(record, SEGY_INLINE, true) || segy_get(record, SEGY_CROSSLINE, true);
    if (trace % 16384 == 0)
      vol_trim(writing->records, 0, trace * SEGY_RECORD_BYTES);
  }
  return writing->traces > 0;
}

/* Leaves `cells` NULL if the volume has no headers to keep. */
static bool unpack_records(Writing *writing, const VolVolume *volume, VolJob *job, GError **error) {
  GBytes *file_header = vol_volume_get_attachment(volume, SEGY_FILE_ATTACHMENT);
  GBytes *compressed = vol_volume_get_attachment(volume, SEGY_TRACE_ATTACHMENT);
  int64_t cells = writing->header->shape[0] * writing->header->shape[1];

  if (!compressed || !file_header || g_bytes_get_size(file_header) < SEGY_FILE_HEADER_BYTES)
    return true;

  /* With one record to spare, the stream reaches its end before the room does. */
  writing->records = vol_alloc_spillable(cells + 1, SEGY_RECORD_BYTES, job, error);
  writing->cells = writing->records ? vol_alloc(cells, sizeof(uint32_t), error) : NULL;
  if (!writing->cells)
    return false;

  size_t length = inflate_records(compressed, writing->records, (cells + 1) * SEGY_RECORD_BYTES);

  writing->traces = (int64_t)length / SEGY_RECORD_BYTES;
  if (!place_records(writing)) {
    vol_job_warn(job, _("The trace headers no longer fit the cube, so new ones are written"));
    g_clear_pointer(&writing->cells, vol_free);
  }
  return true;
}

/* The largest power of ten, up to `most`, by which the value can be multiplied within the limit. */
static double find_factor(double value, double limit, double most) {
  while (most > 1.0 / LARGEST_SCALAR && fabs(value) * most > limit)
    most /= 10;
  return most;
}

static int64_t encode_scalar(double factor) {
  return factor > 1 ? -llround(factor) : llround(1 / factor);
}

/* For a field of 16 bits, in which zero says that the value is elsewhere. */
static int64_t to_short(double value) {
  return value < UINT16_MAX + 0.5 ? llround(value) : 0;
}

static bool prepare_headers(Writing *writing, VolJob *job, GError **error) {
  const VolHeader *header = writing->header;
  const double(*m)[4] = header->affine.m;
  double delay = m[2][3];
  double time_factor = find_factor(delay, INT16_MAX, delay == round(delay) ? 1 : LARGEST_SCALAR);
  double reach = 0;

  for (int row = 0; row < 2; row++)
    reach = MAX(reach, fabs(m[row][3]) + fabs(m[row][0]) * (double)header->shape[0] +
                         fabs(m[row][1]) * (double)header->shape[1]);
  if (reach > 1e13 || fabs(delay) > 1e8 || header->shape[0] * header->shape[1] > INT32_MAX)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The coordinates or the number of traces are too large for SEG-Y"));
  if (m[2][2] < 1e3 * (fabs(m[0][2]) + fabs(m[1][2]) + fabs(m[2][0]) + fabs(m[2][1])))
    vol_job_warn(job, _("SEG-Y's traces run straight down, so the tilt or the direction of the "
                        "third axis is lost. A .h5 file keeps everything"));

  writing->traces = header->shape[0] * header->shape[1];
  writing->coordinate_factor = find_factor(reach, INT32_MAX, LARGEST_SCALAR);
  segy_put(writing->blank, SEGY_TRACE_KIND, LIVE);
  segy_put(writing->blank, SEGY_COORDINATE_SCALAR, encode_scalar(writing->coordinate_factor));
  segy_put(writing->blank, SEGY_COORDINATE_UNITS, LENGTHS);
  segy_put(writing->blank, SEGY_DELAY, llround(delay * time_factor));
  segy_put(writing->blank, SEGY_TIME_SCALAR, encode_scalar(time_factor));
  segy_put(writing->blank, SEGY_TRACE_SAMPLES, to_short((double)header->shape[2]));
  segy_put(writing->blank, SEGY_TRACE_INTERVAL, to_short(writing->interval));
  return true;
}

static void put_lines(const VolHeader *header, int64_t x, int64_t y, uint8_t *to) {
  bool has_lines = header->line_step[0] != 0 && header->line_step[1] != 0;

  segy_put(to, SEGY_INLINE, has_lines ? header->first_line[0] + x * header->line_step[0] : x + 1);
  segy_put(to, SEGY_CROSSLINE,
           has_lines ? header->first_line[1] + y * header->line_step[1] : y + 1);
}

static void make_trace_header(const Writing *writing, int64_t x, int64_t y, uint8_t *to) {
  const VolHeader *header = writing->header;
  double world[3] = {(double)x, (double)y, 0};

  vol_affine_apply(&header->affine, world, world);
  memcpy(to, writing->blank, SEGY_TRACE_HEADER_BYTES);
  segy_put(to, SEGY_TRACE_IN_LINE, y + 1);
  segy_put(to, SEGY_TRACE_IN_FILE, x * header->shape[1] + y + 1);
  segy_put(to, SEGY_X, llround(world[0] * writing->coordinate_factor));
  segy_put(to, SEGY_Y, llround(world[1] * writing->coordinate_factor));
}

/* Revision 1, which every program reads, has signed 16-bit fields for the sampling. */
static bool needs_revision_2(const Writing *writing) {
  return writing->header->shape[2] > INT16_MAX || writing->interval > INT16_MAX ||
         fabs(round(writing->interval) - writing->interval) > 1e-3;
}

static GByteArray *make_file_header(const Writing *writing) {
  const VolHeader *header = writing->header;
  const char *lines[40] = {
    "Written by Volscope",
    "Inline at byte 189, crossline at byte 193",
    "CDP X at byte 181, CDP Y at byte 185, their scalar at byte 71",
    [38] = needs_revision_2(writing) ? "SEG-Y_REV2.0" : "SEG Y REV1",
    [39] = "END TEXTUAL HEADER",
  };
  g_autofree char *units =
    g_strdup_printf("Units: X and Y %s, samples %s", vol_unit_get_name(header->units[0]),
                    vol_unit_get_name(header->units[2]));
  g_autoptr(GString) text = g_string_new(NULL);

  lines[3] = units;
  for (int i = 0; i < 40; i++)
    g_string_append_printf(text, "C%2d %-76s", i + 1, lines[i] ?: "");

  g_autofree char *ebcdic = g_convert(text->str, -1, "IBM037", "ASCII", NULL, NULL, NULL);
  uint8_t *bytes = g_malloc0(SEGY_FILE_HEADER_BYTES);

  memcpy(bytes, ebcdic ?: text->str, SEGY_TEXT_BYTES);
  segy_put(bytes, SEGY_ENSEMBLE_TRACES, 1);
  segy_put(bytes, SEGY_FOLD, 1);
  segy_put(bytes, SEGY_SORTING, STACKED);
  segy_put(bytes, SEGY_MEASUREMENT, header->units[0] == VOL_UNIT_FT ? SEGY_FEET : SEGY_METRES);
  return g_byte_array_new_take(bytes, SEGY_FILE_HEADER_BYTES);
}

static int find_format_code(VolType type) {
  int code = SEGY_IBM + 1;

  while (segy_get_format(code)->type != type)
    code++;
  return code;
}

static bool write_file_header(const Writing *writing, GByteArray *header, GError **error) {
  int64_t samples = writing->header->shape[2];
  uint8_t *bytes = header->data;
  int64_t interval_bits;

  segy_put(bytes, SEGY_INTERVAL, to_short(writing->interval));
  segy_put(bytes, SEGY_SAMPLES, to_short((double)samples));
  segy_put(bytes, SEGY_FORMAT, find_format_code(writing->header->type));
  segy_put(bytes, SEGY_MAJOR_REVISION, 1);
  segy_put(bytes, SEGY_FIXED_LENGTH, true);
  segy_put(bytes, SEGY_EXTENDED_TEXTS, (header->len - SEGY_FILE_HEADER_BYTES) / SEGY_TEXT_BYTES);

  if (needs_revision_2(writing)) {
    memcpy(&interval_bits, &writing->interval, sizeof interval_bits);
    segy_put(bytes, SEGY_MAJOR_REVISION, 2);
    segy_put(bytes, SEGY_BYTE_ORDER, 0x01020304);
    segy_put(bytes, SEGY_LONG_SAMPLES, samples);
    segy_put(bytes, SEGY_REAL_INTERVAL, interval_bits);
  }
  return vol_output_write(writing->output, bytes, header->len, error);
}

static bool holds_values(const VolHeader *header, const void *samples, void *spare) {
  const float *values = spare;

  VOL_DISPATCH(vol_row_to_floats)(header, samples, spare, header->shape[2]);
  for (int64_t z = 0; z < header->shape[2]; z++)
    if (fabsf(values[z]) > 0)
      return true;
  return false;
}

static bool write_trace(const Writing *writing, int64_t x, int64_t y, const void *samples,
                        uint8_t *trace, GError **error) {
  const VolHeader *header = writing->header;
  int64_t index = writing->cells ? (int64_t)writing->cells[x + header->shape[0] * y] - 1
                                 : x * header->shape[1] + y;

  if (index < 0) {
    if (holds_values(header, samples, trace))
      *writing->loses_values = true;
    return true;
  }

  if (writing->cells)
    memcpy(trace, writing->records + index * SEGY_RECORD_BYTES, SEGY_TRACE_HEADER_BYTES);
  else
    make_trace_header(writing, x, y, trace);
  if (!writing->cells || !writing->uses_line_bytes)
    put_lines(header, x, y, trace);

  memcpy(trace + SEGY_TRACE_HEADER_BYTES, samples, writing->trace_bytes - SEGY_TRACE_HEADER_BYTES);
  if (vol_needs_swap(true))
    VOL_DISPATCH(vol_row_swap)(header->type, trace + SEGY_TRACE_HEADER_BYTES, header->shape[2]);
  return vol_output_write_at(writing->output, writing->first_trace + index * writing->trace_bytes,
                             trace, writing->trace_bytes, error);
}

/* The scratch holds the turned traces, and then one with its header. */
static bool write_tile(const void *state, const VolTile *in, void *sum, GError **error) {
  const Writing *writing = state;
  size_t length = in->shape[2] * in->stride[0];
  uint8_t *traces = in->scratch;

  for (int64_t y = 0; y < in->shape[1]; y++) {
    vol_tile_turn(traces, vol_tile_slab(in, 1, y, 1), false);
    for (int64_t x = 0; x < in->shape[0]; x++)
      if (!write_trace(writing, in->origin[0] + x, in->origin[1] + y, traces + x * length,
                       traces + VOL_TURN * length, error))
        return false;
  }
  vol_trim(writing->records, 0, writing->traces * SEGY_RECORD_BYTES);
  return true;
}

static bool write_traces(Writing *writing, VolVolume *volume, VolJob *job, GError **error) {
  int64_t samples = writing->header->shape[2];
  int64_t length = samples * (int64_t)vol_type_get_size(writing->header->type);
  atomic_bool loses_values = false;
  VolPlan plan = {
    .read_as = VOL_STORED,
    .whole[2] = true,
    .preferred = {VOL_TURN, CLAMP((1 << 22) / (VOL_TURN * length), 1, VOL_BRICK)},
    .scratch_fixed = VOL_TURN * length + SEGY_TRACE_HEADER_BYTES + samples * sizeof(float),
  };

  writing->trace_bytes = SEGY_TRACE_HEADER_BYTES + length;
  writing->loses_values = &loses_values;
  if (!vol_output_reserve(writing->output, writing->traces * writing->trace_bytes,
                          &writing->first_trace, error) ||
      !vol_engine_reduce(&volume, 1, &plan, &(VolReduction){write_tile, .state = writing}, NULL,
                         job, error))
    return false;

  if (loses_values)
    vol_job_warn(job, _("Traces that were missing from the source are left out again, although "
                        "the result has values there. A .h5 file keeps everything"));
  return true;
}

bool segy_write(void *data, VolOutput *output, VolCall *call, GError **error) {
  /* The types of revision 1. */
  static const VolCapacity capacity = {"SEG-Y",
                                       VOL_TYPE_BIT(VOL_INT8) | VOL_TYPE_BIT(VOL_INT16) |
                                         VOL_TYPE_BIT(VOL_INT32) | VOL_TYPE_BIT(VOL_FLOAT32),
                                       VOL_HOLDS_AFFINE | VOL_HOLDS_SURVEY};
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolVolume) volume = vol_fit(data, &capacity, job, error);

  if (!volume)
    return false;

  const VolHeader *header = vol_volume_get_header(volume);
  g_auto(Writing)
    writing = {header, output, .interval = 1000 * vol_affine_spacing(&header->affine, 2)};

  if (!unpack_records(&writing, volume, job, error) ||
      (!writing.cells && !prepare_headers(&writing, job, error)))
    return false;

  GBytes *kept = writing.cells ? vol_volume_get_attachment(volume, SEGY_FILE_ATTACHMENT) : NULL;
  g_autoptr(GByteArray) file_header =
    kept ? g_bytes_unref_to_array(g_bytes_ref(kept)) : make_file_header(&writing);

  return write_file_header(&writing, file_header, error) &&
         write_traces(&writing, volume, job, error);
}
