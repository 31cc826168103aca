/* The volume over a SEG-Y file. The file runs along z and a volume along x, so every read turns. */
#include "core/file.h"
#include "core/memory.h"
#include "io/chunks.h"
#include "io/segy/segy.h"
#include "model/bricks.h"
#include "model/volume.h"

/* A read of fewer samples than this from each trace would be mostly system calls. */
enum { DEEP = 128 };

typedef struct {
  SegyFile file;
  VolHeader header;
  uint32_t *cells;
  VolVolume *cached;
} Traces;

/* Integers have no NaN for a missing trace, so such a cube is real, and goes through `spare`. */
static bool read_trace(const Traces *traces, uint32_t number, int64_t first, int64_t count,
                       void *to, void *spare, GError **error) {
  const SegyFile *file = &traces->file;
  VolType type = traces->header.type;
  VolHeader stored = vol_header_make(file->format->type, 1, 1, 1);
  void *samples = stored.type == type ? to : spare;

  if (number == 0) {
    VolTile gap =
      vol_tile_make(to, vol_type_get_size(type), (int64_t[4]){0}, (int64_t[]){count, 1, 1, 1});

    vol_tile_fill(&gap, type == VOL_FLOAT32 ? (void *)&(float){NAN} : &(double){NAN});
    return true;
  }

  uint64_t start = file->first_trace + (number - 1) * file->trace_bytes + file->trace_header_bytes;

  if (!vol_file_read(file->file, start + first * file->format->size, samples,
                     count * file->format->size, error))
    return false;
  segy_decode(file->format, file->big_endian, samples, count);
  if (stored.type != type && type == VOL_FLOAT32)
    VOL_DISPATCH(vol_row_to_floats)(&stored, samples, to, count);
  else if (stored.type != type)
    VOL_DISPATCH(vol_row_to_doubles)(&stored, samples, to, count);
  return true;
}

static bool read_traces(void *source, const VolTile *into, GError **error) {
  const Traces *traces = source;
  size_t length = into->shape[2] * into->stride[0];
  g_autofree char *buffer = g_try_malloc_n(MIN(into->shape[0], VOL_TURN) + 1, length);

  if (!buffer)
    return vol_fail_memory(error);

  for (int64_t x = 0; x < into->shape[0]; x += VOL_TURN)
    for (int64_t y = 0; y < into->shape[1]; y++) {
      VolTile strip = vol_tile_slab(into, 0, x, VOL_TURN);
      VolTile row = vol_tile_slab(&strip, 1, y, 1);
      const uint32_t *cells =
        traces->cells + row.origin[0] + traces->header.shape[0] * row.origin[1];

      for (int64_t i = 0; i < row.shape[0]; i++)
        if (!read_trace(traces, cells[i], row.origin[2], row.shape[2], buffer + (i + 1) * length,
                        buffer, error))
          return false;
      vol_tile_turn(buffer + length, row, true);
    }
  return true;
}

static bool read_region(void *source, const VolTile *into, GError **error) {
  const Traces *traces = source;

  if (into->shape[2] >= MIN(DEEP, traces->header.shape[2]))
    return read_traces(source, into, error);
  return vol_volume_read(traces->cached, VOL_STORED, into, error);
}

static void free_traces(void *source) {
  Traces *traces = source;

  vol_unref(traces->cached);
  vol_free(traces->cells);
  segy_close(&traces->file);
  g_free(traces);
}

VolVolume *segy_volume_new(const VolHeader *header, SegyFile *file, uint32_t *cells, VolJob *job) {
  Traces *traces = g_new(Traces, 1);
  uint64_t share = vol_memory_get_share(job);

  /* Slices of a cube that fits come from whole traces, read once; those of others, from bricks. */
  bool fits = vol_header_count_bytes(header) <= share && vol_memory_fits(job, share);
  int64_t chunk[4] = {VOL_BRICK, VOL_BRICK, fits ? header->shape[2] : VOL_BRICK, 1};

  *traces = (Traces){*file, *header, cells};
  traces->file.header = NULL;
  file->file = -1;
  traces->cached = vol_volume_new_from_chunks(header, chunk, read_traces, traces, NULL, job);
  return vol_volume_new_from_reader(header, read_region, traces, free_traces);
}
