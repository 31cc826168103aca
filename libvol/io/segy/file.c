/* The headers at the start of a SEG-Y file. */
#include "core/file.h"
#include "core/text.h"
#include "io/segy/segy.h"

enum { LINE_LENGTH = 80, MOST_TEXTS = 10000, EBCDIC_SPACE = 0x40, PAIRS_SWAPPED = 0x02010403 };

bool segy_find_byte_order(const uint8_t *header, bool *big_endian) {
  *big_endian = header[SEGY_FORMAT.byte - 1] == 0;

  int64_t code = segy_get(header, SEGY_FORMAT, *big_endian);

  return code >= 1 && code <= SEGY_LAST_FORMAT;
}

/* The standard allows either code and does not say which, but spaces abound in both. */
char *segy_decode_text(const uint8_t *text) {
  int balance = 0;

  for (int i = 0; i < SEGY_TEXT_BYTES; i++)
    balance += (text[i] == EBCDIC_SPACE) - (text[i] == ' ');

  g_autoptr(GString) lines = g_string_new(NULL);

  for (int start = 0; start < SEGY_TEXT_BYTES; start += LINE_LENGTH) {
    size_t length = 0;
    g_autofree char *line = g_convert((const char *)text + start, LINE_LENGTH, "UTF-8",
                                      balance > 0 ? "IBM037" : "ISO-8859-1", NULL, &length, NULL);

    for (const char *c = line; c && c < line + length; c = g_utf8_next_char(c))
      g_string_append_unichar(lines,
                              g_unichar_iscntrl(g_utf8_get_char(c)) ? ' ' : g_utf8_get_char(c));
    g_string_truncate(lines, strlen(g_strchomp(lines->str)));
    g_string_append_c(lines, '\n');
  }
  return g_strdup(g_strchomp(lines->str));
}

/* -1 in the header means that they run up to a closing stanza. */
static int64_t count_texts(const SegyFile *file, const uint8_t *header) {
  int64_t stated = segy_get(header, SEGY_EXTENDED_TEXTS, file->big_endian);
  uint8_t block[SEGY_TEXT_BYTES];

  for (int64_t i = 0; stated == -1 && i < MOST_TEXTS; i++) {
    if (!vol_file_read(file->file, SEGY_FILE_HEADER_BYTES + i * SEGY_TEXT_BYTES, block,
                       sizeof block, NULL))
      break;

    g_autofree char *text = segy_decode_text(block);

    if (g_regex_match_simple("\\(\\(\\s*SEG\\s*:\\s*EndText", text, G_REGEX_CASELESS, 0))
      return i + 1;
  }
  return MAX(stated, 0);
}

/* The minor revision, or -1 unless the major is 2. Some writers swap the two, as one number. */
static int find_revision_2(const uint8_t *header, bool big_endian) {
  int major = header[SEGY_MAJOR_REVISION.byte - 1];
  int minor = header[SEGY_MINOR_REVISION.byte - 1];

  return major == 2 ? minor : !big_endian && minor == 2 && major <= 1 ? major : -1;
}

/* Returns the bytes after the last trace. Before revision 2, these fields may hold anything. */
static uint64_t read_revision_2(SegyFile *file, const uint8_t *header) {
  bool big_endian = file->big_endian;
  int minor = find_revision_2(header, big_endian);
  double interval = segy_get_real(header, SEGY_REAL_INTERVAL, big_endian);
  int64_t more_headers = segy_get(header, (SegyField){3507, minor == 0 ? 4 : 2}, big_endian);

  if (minor < 0)
    return 0;
  if (isnormal(interval) && interval > 0)
    file->interval = interval;
  file->samples = MAX(segy_get(header, SEGY_LONG_SAMPLES, big_endian), 0) ?: file->samples;
  file->first_trace =
    (uint64_t)MAX(segy_get(header, SEGY_FIRST_TRACE, big_endian), 0) ?: file->first_trace;
  file->traces = MAX(segy_get(header, SEGY_TRACE_COUNT, big_endian), 0);
  file->trace_header_bytes *= 1 + MAX(more_headers, 0);
  return MAX(segy_get(header, SEGY_TRAILERS, big_endian), 0) * SEGY_TEXT_BYTES;
}

static int64_t measure_trace(const SegyFile *file, int64_t samples) {
  return file->trace_header_bytes + samples * file->format->size;
}

static bool ends_with_a_trace(const SegyFile *file, uint64_t start, int64_t samples, uint64_t end) {
  return samples > 0 && end > start && (end - start) % measure_trace(file, samples) == 0;
}

/* The first trace's header stands in where the file's is blank or does not fit the file's size. */
static bool consult_first_trace(SegyFile *file, uint64_t end, GError **error) {
  uint8_t header[SEGY_TRACE_HEADER_BYTES];

  if (!vol_file_read(file->file, file->first_trace, header, sizeof header, error))
    return false;

  int64_t samples = (uint16_t)segy_get(header, SEGY_TRACE_SAMPLES, file->big_endian);

  if (file->samples == 0 || (!ends_with_a_trace(file, file->first_trace, file->samples, end) &&
                             ends_with_a_trace(file, file->first_trace, samples, end)))
    file->samples = samples;
  if (file->interval == 0)
    file->interval = (uint16_t)segy_get(header, SEGY_TRACE_INTERVAL, file->big_endian);
  file->may_vary &= samples == file->samples;
  return file->samples > 0 ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The headers give no number of samples in a trace"));
}

static bool count_traces(SegyFile *file, uint64_t end, GError **error) {
  int64_t bytes = (int64_t)(end - MIN(file->first_trace, end));

  file->trace_bytes = measure_trace(file, file->samples);
  if (file->traces == 0 && bytes % file->trace_bytes == 0)
    file->traces = bytes / file->trace_bytes;

  if (file->traces == 0 || file->traces > bytes / file->trace_bytes)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is truncated, or its traces differ in length: with %d samples "
                      "each, it ends within trace %s"),
                    (int)file->samples, vol_format_int(bytes / file->trace_bytes + 1).text);
  if (file->traces >= UINT32_MAX)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file has too many traces: the limit is 2^32"));
  return true;
}

static bool keep_header(SegyFile *file, int64_t texts, GError **error) {
  size_t length = SEGY_FILE_HEADER_BYTES + texts * SEGY_TEXT_BYTES;
  void *bytes = g_malloc(length);

  file->header = g_bytes_new_take(bytes, length);
  return vol_file_read(file->file, 0, bytes, length, error);
}

static bool read_format(SegyFile *file, const uint8_t *header, GError **error) {
  if (header[0] == 0x1f && header[1] == 0x8b)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("SEG-Y cannot be read through gzip. Unpack the file with `gunzip`"));

  if (segy_get(header, SEGY_BYTE_ORDER, true) == PAIRS_SWAPPED)
    return vol_fail(
      error, VOL_ERROR_FORMAT,
      _("Its bytes are swapped in pairs. Export it again as big-endian or little-endian"));

  segy_find_byte_order(header, &file->big_endian);

  int code = (int)segy_get(header, SEGY_FORMAT, file->big_endian);

  file->format = segy_get_format(code);
  return file->format->name ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The sample format at byte 3225 is %d, which is unknown or obsolete. The file "
                    "may be damaged, or not SEG-Y"),
                  code);
}

bool segy_open(SegyFile *file, const char *path, VolJob *job, GError **error) {
  uint8_t header[SEGY_FILE_HEADER_BYTES];
  uint64_t size;

  *file = (SegyFile){vol_file_open(path, &size, job, error)};
  if (file->file < 0 || !vol_file_read(file->file, 0, header, sizeof header, error) ||
      !read_format(file, header, error))
    return false;

  file->samples = (uint16_t)segy_get(header, SEGY_SAMPLES, file->big_endian);
  file->interval = (uint16_t)segy_get(header, SEGY_INTERVAL, file->big_endian);
  file->may_vary = segy_get(header, SEGY_FIXED_LENGTH, file->big_endian) != 1;
  file->trace_header_bytes = SEGY_TRACE_HEADER_BYTES;

  /* In revision 0, the count of extended texts may be a leftover. */
  int64_t texts = count_texts(file, header);

  if (!ends_with_a_trace(file, sizeof header + texts * SEGY_TEXT_BYTES, file->samples, size) &&
      ends_with_a_trace(file, sizeof header, file->samples, size) &&
      find_revision_2(header, file->big_endian) < 0)
    texts = 0;
  file->first_trace = sizeof header + texts * SEGY_TEXT_BYTES;

  uint64_t trailer = read_revision_2(file, header);
  uint64_t end = size - MIN(trailer, size);

  return consult_first_trace(file, end, error) && count_traces(file, end, error) &&
         keep_header(file, texts, error);
}

void segy_close(SegyFile *file) {
  vol_file_close(file->file);
  g_clear_pointer(&file->header, g_bytes_unref);
}
