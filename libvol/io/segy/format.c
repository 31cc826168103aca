/* SEG-Y: the descriptor. */
#include "io/segy/segy.h"

#include "io/formats.h"

#define HEADER_BYTE(option, byte, text)                                                            \
  { .name = option, .type = VOL_PARAM_INT, .fallback = byte, .min = 1, .max = 237, .help = text }

static const VolParam params[] = {
  HEADER_BYTE("inline-byte", "189", N_("Where a trace header has its inline number, from 1")),
  HEADER_BYTE("crossline-byte", "193", N_("Where it has its crossline number")),
  HEADER_BYTE("x-byte", "181", N_("Where it has its easting")),
  HEADER_BYTE("y-byte", "185", N_("Where it has its northing")),
  {.name = "sample-unit",
   .type = VOL_PARAM_CHOICE,
   .choices = "ms|m|ft",
   .fallback = "ms",
   .help = N_("Whether the traces of a SEG-Y file are in time or in depth")},
  {0},
};

extern const VolFormat vol_format_segy;

/* SEG-Y has no signature, but its text starts with a C, and its traces fill the file. */
static VolMatch probe_segy(const VolProbe *probe, const VolCall *call) {
  bool is_named = !probe->is_folder && vol_format_match_extension(&vol_format_segy, probe->path);
  bool big_endian;

  if (probe->length < SEGY_FILE_HEADER_BYTES || !segy_find_byte_order(probe->head, &big_endian))
    return is_named ? VOL_MATCH_NAME : VOL_MATCH_NO;

  uint64_t samples = (uint16_t)segy_get(probe->head, SEGY_SAMPLES, big_endian);
  uint64_t size = segy_get_format(segy_get(probe->head, SEGY_FORMAT, big_endian))->size;
  bool is_filled =
    (probe->size - SEGY_FILE_HEADER_BYTES) % (SEGY_TRACE_HEADER_BYTES + samples * size) == 0;
  g_autofree char *text = segy_decode_text(probe->head);

  return is_named || (samples > 0 && is_filled) || g_regex_match_simple("^C[ 0]*1", text, 0, 0)
           ? VOL_MATCH_LIKELY
           : VOL_MATCH_NO;
}

const VolFormat vol_format_segy = {
  .name = "segy",
  .summary = N_("SEG-Y seismic cubes and lines"),
  .extensions = ".sgy|.segy",
  .params = params,
  .probe = probe_segy,
  .read = segy_read,
  .write = segy_write,
};
