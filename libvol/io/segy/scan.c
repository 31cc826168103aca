/* One pass over the trace headers: it notes each trace's place, and keeps the headers compressed.
 */
#include "core/file.h"
#include "core/job.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/deflate.h"
#include "io/segy/segy.h"

#define EBCDIC_SEG00001 "\xE2\xC5\xC7\xF0\xF0\xF0\xF0\xF1"

enum {
  BATCH = 1024,
  DEAD = 2,
  DUMMY = 3,
  SHORT_TRACE = 1024,
  ARC_SECONDS = 2,
  DEGREES = 3,
  SEXAGESIMAL = 4
};

/* What a worker holds of one batch of traces. Memory for compressing follows it. */
typedef struct {
  _Alignas(64) uint8_t records[BATCH][SEGY_RECORD_BYTES];
  double exact_map[BATCH][2]; /* from extension 1; or zero */
  uint8_t span[64 * SHORT_TRACE];
  VolDeflatePiece piece;
} Batch;

typedef struct {
  const SegyFile *file;
  const SegyFields *fields;
  SegyScan *scan;
  GByteArray *compressed; /* or NULL */
  uint8_t *memory;
  size_t worker_bytes;
} Scanning;

static Batch *get_batch(const Scanning *scanning, int worker) {
  return (Batch *)(scanning->memory + worker * scanning->worker_bytes);
}

static int64_t count_in_batch(const Scanning *scanning, int64_t index) {
  return MIN(BATCH, scanning->file->traces - index * BATCH);
}

/* Revision 2 may follow a header with an extension, whose coordinates count unless they are zero.
 */
static void read_extension(const uint8_t *extension, bool big_endian, double map[2]) {
  const uint8_t *name = extension + SEGY_HEADER_NAME - 1;
  bool is_first = memcmp(name, "SEG00001", 8) == 0 || memcmp(name, EBCDIC_SEG00001, 8) == 0;

  for (int axis = 0; axis < 2; axis++) {
    double value = segy_get_real(extension, SEGY_EXTENDED_MAP(axis), big_endian);

    map[axis] = is_first && fabs(value) < 1e13 ? value : 0;
  }
}

/* Reading through short traces costs less than a system call for each. */
static bool read_headers(const SegyFile *file, int64_t first, int64_t count, Batch *batch,
                         GError **error) {
  int64_t step =
    file->trace_bytes <= SHORT_TRACE ? (int64_t)sizeof batch->span / file->trace_bytes : 1;
  int64_t wanted = MIN(file->trace_header_bytes, 2 * (int64_t)SEGY_TRACE_HEADER_BYTES);

  for (int64_t i = 0; i < count; i += step) {
    int64_t traces = MIN(step, count - i);

    if (!vol_file_read(file->file, file->first_trace + (first + i) * file->trace_bytes, batch->span,
                       (traces - 1) * file->trace_bytes + wanted, error))
      return false;
    for (int64_t n = 0; n < traces; n++) {
      const uint8_t *header = batch->span + n * file->trace_bytes;

      memcpy(batch->records[i + n], header, SEGY_TRACE_HEADER_BYTES);
      if (wanted > SEGY_TRACE_HEADER_BYTES)
        read_extension(header + SEGY_TRACE_HEADER_BYTES, file->big_endian, batch->exact_map[i + n]);
    }
  }
  return true;
}

/* Leaves the record big-endian, with its line numbers after it. */
static SegyPlace locate(const SegyFields *fields, uint8_t *record, const double exact_map[2],
                        bool big_endian) {
  int64_t scalar = segy_get(record, SEGY_COORDINATE_SCALAR, big_endian);
  int64_t map[2];
  SegyPlace place;

  for (int axis = 0; axis < 2; axis++) {
    place.line[axis] = (int32_t)segy_get(record, fields->line[axis], big_endian);
    map[axis] = segy_get(record, fields->map[axis], big_endian);
  }
  if (!big_endian)
    segy_swap_trace_header(record);

  for (int axis = 0; axis < 2; axis++) {
    place.map[axis] = segy_scale(map[axis], scalar);
    if (exact_map[axis] != 0 && !fields->is_map_given) {
      place.map[axis] = exact_map[axis];
      map[axis] =
        (int64_t)CLAMP(round(exact_map[axis] / segy_scale(1, scalar)), INT32_MIN, INT32_MAX);
    }
    segy_put(record, fields->line[axis], place.line[axis]);
    segy_put(record, fields->map[axis], map[axis]);
    segy_put(record, SEGY_RECORD_LINE(axis), place.line[axis]);
  }
  return place;
}

static bool scan_batch(int64_t index, int worker, void *data, GError **error) {
  const Scanning *scanning = data;
  Batch *batch = get_batch(scanning, worker);
  int64_t count = count_in_batch(scanning, index);

  if (!read_headers(scanning->file, index * BATCH, count, batch, error))
    return false;
  for (int64_t i = 0; i < count; i++)
    scanning->scan->places[index * BATCH + i] =
      locate(scanning->fields, batch->records[i], batch->exact_map[i], scanning->file->big_endian);

  batch->piece.memory = (uint8_t *)(batch + 1);
  if (scanning->compressed)
    vol_deflate_compress(&(VolDeflater){.encoding = VOL_ZLIB}, batch->records,
                         count * SEGY_RECORD_BYTES, &batch->piece);
  return true;
}

/* The scalar is a power of ten; anything else there is some program's own use of the bytes. */
static double get_delay(const uint8_t *record) {
  int64_t scalar = segy_get(record, SEGY_TIME_SCALAR, true);
  int64_t size = ABS(scalar);
  bool is_scalar = size == 10 || size == 100 || size == 1000 || size == 10000;

  return segy_scale(segy_get(record, SEGY_DELAY, true), is_scalar ? scalar : 1);
}

/* The code is often a leftover, so it is believed only of numbers that could be angles. */
static bool is_in_angles(const uint8_t *record, const SegyPlace *place) {
  int64_t code = segy_get(record, SEGY_COORDINATE_UNITS, true);
  double degree = code == ARC_SECONDS ? 3600 : code == DEGREES ? 1 : code == SEXAGESIMAL ? 1e4 : 0;

  return fabs(place->map[0]) < 360 * degree && fabs(place->map[1]) <= 90 * degree;
}

static bool tally_batch(int64_t index, int worker, void *data, GError **error) {
  const Scanning *scanning = data;
  const Batch *batch = get_batch(scanning, worker);
  SegyScan *scan = scanning->scan;

  for (int64_t i = 0; i < count_in_batch(scanning, index); i++) {
    const uint8_t *record = batch->records[i];
    int64_t trace = index * BATCH + i;
    int64_t kind = segy_get(record, SEGY_TRACE_KIND, true);
    int samples = (uint16_t)segy_get(record, SEGY_TRACE_SAMPLES, true);

    if (scanning->file->may_vary && samples != 0 && samples != scanning->file->samples)
      return vol_fail(
        error, VOL_ERROR_FORMAT,
        _("The traces differ in length: trace %s has %d samples, and the first has %d"),
        vol_format_int(trace + 1).text, samples, (int)scanning->file->samples);

    if (scan->dead_traces == trace)
      scan->delay = get_delay(record);
    if (scan->places[trace].map[0] != 0)
      scan->has_angles = is_in_angles(record, &scan->places[trace]);
    if (kind == DEAD || kind == DUMMY)
      scan->dead_traces++;
    else if (get_delay(record) != scan->delay)
      scan->delay_varies = true;
  }

  if (scanning->compressed)
    g_byte_array_append(scanning->compressed, batch->piece.bytes, batch->piece.length);
  return true;
}

bool segy_scan(const SegyFile *file, const SegyFields *fields, SegyScan *scan, VolJob *job,
               GError **error) {
  size_t worker_bytes = sizeof(Batch) + vol_deflate_measure((size_t)BATCH * SEGY_RECORD_BYTES);
  int64_t batches = vol_ceil_div(file->traces, BATCH);
  int workers = (int)MIN(vol_memory_count_workers(job, worker_bytes), batches);
  vol_autofree uint8_t *memory = vol_alloc(workers, worker_bytes, error);
  g_autoptr(GByteArray) compressed = vol_job_is_header_only(job) ? NULL : g_byte_array_new();
  Scanning scanning = {file, fields, scan, compressed, memory, worker_bytes};

  segy_scan_clear(scan);
  scan->places = memory ? vol_alloc_spillable(file->traces, sizeof(SegyPlace), job, error) : NULL;
  if (!scan->places ||
      !vol_parallel_run(job, &(VolLoop){batches, workers, scan_batch, tally_batch, &scanning},
                        error))
    return false;

  if (compressed)
    scan->records = g_byte_array_free_to_bytes(g_steal_pointer(&compressed));
  return true;
}

void segy_scan_clear(SegyScan *scan) {
  vol_free(scan->places);
  g_clear_pointer(&scan->records, g_bytes_unref);
  *scan = (SegyScan){0};
}
