#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/segy/segy.h"
#include "model/data.h"
#include "model/volume.h"
#include "op/call.h"

#include <vol/table.h>

typedef struct {
  VolCall *call;
  VolJob *job;
  SegyFile file;
  SegyFields fields;
  SegyScan scan;
  VolHeader header;
  uint32_t *cells;
  GPtrArray *notes;
} Reading;

static void clear_reading(Reading *reading) {
  segy_close(&reading->file);
  segy_scan_clear(&reading->scan);
  vol_free(reading->cells);
  g_ptr_array_unref(reading->notes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, clear_reading)

G_GNUC_PRINTF(2, 3) static void warn(Reading *reading, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  vol_job_warn(reading->job, "%s", message);
  g_ptr_array_add(reading->notes, message);
}

static SegyField get_field(const Reading *reading, const char *option) {
  return segy_find_field((int)vol_call_get_int(reading->call, option));
}

static bool is_either_given(const Reading *reading, const char *one, const char *other) {
  return vol_call_is_given(reading->call, one) || vol_call_is_given(reading->call, other);
}

/* Files from before revision 1 have their coordinates, if any, where the source's belong. */
static bool choose_fields(Reading *reading, GError **error) {
  const SegyFile *file = &reading->file;
  uint8_t header[SEGY_TRACE_HEADER_BYTES];
  bool has_cdp = is_either_given(reading, "x-byte", "y-byte");
  bool has_source = false;

  reading->fields =
    (SegyFields){{get_field(reading, "inline-byte"), get_field(reading, "crossline-byte")},
                 {get_field(reading, "x-byte"), get_field(reading, "y-byte")},
                 has_cdp};

  for (int64_t sample = 0; sample <= 8; sample++) {
    int64_t trace = (file->traces - 1) * sample / 8;

    if (!vol_file_read(file->file, file->first_trace + trace * file->trace_bytes, header,
                       sizeof header, error))
      return false;
    has_cdp |= segy_get(header, SEGY_X, true) || segy_get(header, SEGY_Y, true);
    has_source |= segy_get(header, SEGY_SOURCE_X, true) || segy_get(header, SEGY_SOURCE_Y, true);
  }
  if (has_source && !has_cdp) {
    reading->fields.map[0] = SEGY_SOURCE_X;
    reading->fields.map[1] = SEGY_SOURCE_Y;
  }
  return true;
}

static bool place_traces(Reading *reading, GError **error) {
  if (!segy_scan(&reading->file, &reading->fields, &reading->scan, reading->job, error))
    return false;
  reading->cells =
    segy_find_grid(reading->scan.places, reading->file.traces, &reading->header, error);
  return reading->cells;
}

static int64_t count_cells(const Reading *reading) {
  return reading->header.shape[0] * reading->header.shape[1];
}

/* Before revision 1, the custom was bytes 9 and 21. It is believed if it fills half its grid. */
static bool try_old_bytes(Reading *reading) {
  const VolHeader *header = &reading->header;

  if (is_either_given(reading, "inline-byte", "crossline-byte") || header->shape[0] > 1 ||
      header->shape[1] > 1)
    return false;

  reading->fields.line[0] = segy_find_field(9);
  reading->fields.line[1] = segy_find_field(21);
  if (!place_traces(reading, NULL) || count_cells(reading) >= 2 * reading->file.traces)
    return false;
  warn(reading, _("There are no line numbers at bytes 189 and 193, so the inline is taken from "
                  "byte 9 and the crossline from byte 21. If that is wrong, give --inline-byte "
                  "and --crossline-byte"));
  return true;
}

static bool find_grid(Reading *reading, GError **error) {
  g_autoptr(GError) problem = NULL;
  SegyFields asked = reading->fields;

  if (place_traces(reading, &problem))
    return true;
  if (problem->code != VOL_ERROR_AMBIGUOUS) {
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
  }
  if (try_old_bytes(reading))
    return true;
  return vol_job_check(reading->job, error) &&
         vol_fail(error, VOL_ERROR_AMBIGUOUS,
                  _("The numbers at bytes %d and %d of the trace headers form no grid: %s. Say "
                    "where the line numbers are with --inline-byte and --crossline-byte (often 9 "
                    "and 21). Gathers must be stacked first"),
                  asked.line[0].byte, asked.line[1].byte, problem->message);
}

static void find_map(Reading *reading) {
  const uint8_t *binary = g_bytes_get_data(reading->file.header, NULL);
  bool in_feet = segy_get(binary, SEGY_MEASUREMENT, reading->file.big_endian) == SEGY_FEET;
  double misfit = segy_fit_map(reading->scan.places, reading->file.traces, &reading->header);

  if (isnan(misfit))
    g_ptr_array_add(
      reading->notes,
      g_strdup(_("The traces have no map coordinates, so X and Y are line numbers. If "
                 "they are at other bytes, give --x-byte and --y-byte")));
  else if (reading->scan.has_angles)
    warn(reading,
         _("The map coordinates are angles, not lengths, so X and Y have no unit. Distances "
           "and areas need projected ones: if the traces have them, give --x-byte and --y-byte"));
  else
    reading->header.units[0] = reading->header.units[1] = in_feet ? VOL_UNIT_FT : VOL_UNIT_M;
  if (misfit > 1)
    warn(reading,
         _("The map coordinates are not on a regular grid: a trace lies %.1f cells from where it "
           "is shown"),
         misfit);
}

static void find_depths(Reading *reading) {
  static const VolUnit units[] = {VOL_UNIT_MS, VOL_UNIT_M, VOL_UNIT_FT};
  VolHeader *header = &reading->header;

  header->shape[2] = reading->file.samples;
  if (reading->file.interval == 0) {
    warn(reading, _("The headers give no sample interval, so samples are counted, not timed"));
    return;
  }

  header->affine.m[2][2] = reading->file.interval / 1000;
  header->affine.m[2][3] = reading->scan.delay;
  header->units[2] = units[vol_call_get_choice(reading->call, "sample-unit")];
  if (reading->scan.delay_varies)
    warn(reading, _("The traces start at different times; all are shown from %s, as the first is"),
         vol_format_real(reading->scan.delay).text);
}

static void find_type(Reading *reading) {
  int64_t missing = count_cells(reading) - reading->file.traces;

  reading->header.type = reading->file.format->type;
  if (missing == 0)
    return;
  reading->header.type = vol_header_get_exact_type(&reading->header);
  warn(reading, _("%s of %s traces are missing from the grid, and read as NaN"),
       vol_format_int(missing).text, vol_format_int(count_cells(reading)).text);
}

/* Most of the forty cards usually hold only their number. */
static char *drop_blank_cards(const uint8_t *header) {
  g_autoptr(GRegex) blank = g_regex_new("^C ?[0-9]*(\n|$)", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *text = segy_decode_text(header);

  return g_strchomp(g_regex_replace_literal(blank, text, -1, 0, "", 0, NULL));
}

static void describe(const Reading *reading, VolRecord *details) {
  const SegyFile *file = &reading->file;
  size_t length;
  const uint8_t *header = g_bytes_get_data(file->header, &length);
  g_autofree char *text = drop_blank_cards(header);
  g_autoptr(GString) extended = g_string_new(NULL);

  for (size_t at = SEGY_FILE_HEADER_BYTES; at < length; at += SEGY_TEXT_BYTES) {
    g_autofree char *block = segy_decode_text(header + at);

    g_string_append_printf(extended, "%s\n", block);
  }

  vol_record_set_text(details, "stored_dtype", file->format->name);
  vol_record_set_text(details, "byte_order", file->big_endian ? "big" : "little");
  vol_record_set_int(details, "traces", file->traces);
  vol_record_set_int(details, "missing_traces", count_cells(reading) - file->traces);
  vol_record_set_int(details, "dead_traces", reading->scan.dead_traces);
  vol_record_set_text(details, "text_header", text);
  if (extended->len > 0)
    vol_record_set_text(details, "extended_text", g_strchomp(extended->str));
}

/* Of the binary header, only the fields of revision 0 are kept; the writer sets the others. */
static GBytes *make_big_endian(const SegyFile *file) {
  size_t length;
  const uint8_t *stored = g_bytes_get_data(file->header, &length);
  uint8_t *header = g_memdup2(stored, length);

  memset(header + SEGY_TEXT_BYTES, 0, SEGY_FILE_HEADER_BYTES - SEGY_TEXT_BYTES);
  for (SegyField field = {3201}; field.byte < 3261; field.byte += field.size) {
    field.size = field.byte < 3213 ? 4 : 2;
    segy_put(header, field, segy_get(stored, field, file->big_endian));
  }
  return g_bytes_new_take(header, length);
}

static VolVolume *make_volume(Reading *reading) {
  g_autoptr(GBytes) file_header = make_big_endian(&reading->file);
  VolVolume *volume = segy_volume_new(&reading->header, &reading->file,
                                      g_steal_pointer(&reading->cells), reading->job);

  describe(reading, vol_data_edit_details(volume));
  for (guint i = 0; i < reading->notes->len; i++)
    vol_data_add_note(volume, "%s", (const char *)reading->notes->pdata[i]);
  if (reading->scan.records) {
    vol_volume_attach(volume, SEGY_FILE_ATTACHMENT, file_header);
    vol_volume_attach(volume, SEGY_TRACE_ATTACHMENT, reading->scan.records);
  }
  return volume;
}

void *segy_read(const char *path, VolCall *call, GError **error) {
  g_auto(Reading)
    reading = {call, vol_call_get_job(call), .header = vol_header_make(VOL_FLOAT32, 1, 1, 1),
               .notes = g_ptr_array_new_with_free_func(g_free)};

  if (!segy_open(&reading.file, path, reading.job, error) || !choose_fields(&reading, error) ||
      !find_grid(&reading, error))
    return NULL;

  reading.header.space = VOL_SPACE_SURVEY;
  find_map(&reading);
  find_depths(&reading);
  find_type(&reading);
  return vol_header_check(&reading.header, error) ? make_volume(&reading) : NULL;
}
