#include "io/payload.h"

#include "core/base.h"
#include "core/file.h"
#include "core/text.h"
#include "io/fields.h"
#include "io/output.h"
#include "io/pages.h"
#include "io/unpacking.h"
#include "model/volume.h"

enum { CHUNK_BYTES = 3 << 16, LONGEST_NUMBER = 400 };

/* One data file, and its share of the voxels. */
typedef struct {
  const VolPayload *payload;
  const char *path;
  VolType type;
  uint64_t bytes;
  VolLayout layout;
  VolJob *job;
} Share;

void vol_payload_clear(VolPayload *payload) {
  g_clear_pointer(&payload->paths, g_ptr_array_unref);
}

static bool skip_lines(Share *share, GError **error) {
  g_autoptr(FILE) file = vol_fields_open(share->path, share->job, error);
  g_autoptr(GString) line = g_string_new(NULL);

  if (!file)
    return false;
  fseeko(file, (off_t)share->layout.offset, SEEK_SET);
  for (int64_t i = 0; i < share->payload->line_skip; i++)
    if (!vol_fields_read_line(file, line))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The file is truncated: it ends within the lines to be skipped"));
  share->layout.offset = ftello(file);
  return true;
}

/* Programs disagree on which of the two wrappings of deflate they write. */
static bool settle_wrapping(Share *share, GError **error) {
  vol_autoclose int file = vol_file_open(share->path, NULL, share->job, error);
  uint8_t first = 0;

  if (file < 0 || !vol_file_read(file, share->layout.offset, &first, 1, error))
    return false;
  share->layout.encoding = first == 0x1f ? VOL_GZIP : VOL_ZLIB;
  return true;
}

/* Finds where the voxels start, and refuses a file that is too short for them. */
static bool locate(Share *share, GError **error) {
  const VolPayload *payload = share->payload;
  VolLayout *layout = &share->layout;
  bool is_binary = payload->notation == VOL_NOTATION_BINARY;
  bool is_deflated = payload->encoding == VOL_GZIP || payload->encoding == VOL_ZLIB;

  *layout = (VolLayout){payload->offset, payload->encoding, MAX(payload->byte_skip, 0),
                        payload->big_endian, NULL};
  if (!skip_lines(share, error) || (is_deflated && !settle_wrapping(share, error)))
    return false;

  g_autoptr(VolStream) stream =
    vol_stream_open(share->path, layout->offset, layout->encoding, share->job, error);
  uint64_t room = stream ? vol_stream_get_bound(stream) : 0;
  uint64_t least = is_binary ? share->bytes : share->bytes / vol_type_get_size(share->type);

  if (!stream || !vol_voxels_check_room(least, layout->skip, room, error))
    return false;
  if (payload->byte_skip == VOL_SKIP_TO_END) {
    if (layout->encoding != VOL_RAW &&
        !(vol_unpacking_check(least, vol_stream_count_stored(stream), error) &&
          vol_stream_measure(stream, least, &room, error)))
      return false;
    layout->skip = room - MIN(room, share->bytes);
  }
  if (is_binary && layout->encoding == VOL_RAW && room - layout->skip >= share->bytes * 3 / 2 + 16)
    vol_job_warn(share->job,
                 _("The data take %s, and the header describes only %s: its size or type may be "
                   "wrong"),
                 vol_format_bytes(room - layout->skip).text, vol_format_bytes(share->bytes).text);
  return true;
}

static bool fail_short(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is truncated: it has fewer values than its header describes"));
}

static bool read_hex(FILE *file, uint8_t *bytes, size_t length, GError **error) {
  for (size_t digit = 0; digit < 2 * length;) {
    int letter = getc_unlocked(file);

    if (letter == EOF)
      return fail_short(error);
    if (g_ascii_isspace(letter))
      continue;
    if (!g_ascii_isxdigit(letter))
      return vol_fail(error, VOL_ERROR_FORMAT, _("The data are not hexadecimal digits"));
    bytes[digit / 2] = bytes[digit / 2] << 4 | g_ascii_xdigit_value((char)letter);
    digit++;
  }
  return true;
}

static bool read_word(FILE *file, char word[LONGEST_NUMBER + 1]) {
  int length = 0;

  for (int letter; length < LONGEST_NUMBER && (letter = getc_unlocked(file)) != EOF;) {
    if (!g_ascii_isspace(letter) && letter != ',')
      word[length++] = (char)letter;
    else if (length > 0)
      break;
  }
  word[length] = '\0';
  return length > 0;
}

static bool parse_voxel(const char *word, VolType type, void *voxel) {
  VolHeader header = vol_header_make(type, 1, 1, 1);
  double value;
  double kept;

  if (type == VOL_INT64 && g_ascii_string_to_signed(word, 10, INT64_MIN, INT64_MAX, voxel, NULL))
    return true;
  if (type == VOL_UINT64 && g_ascii_string_to_unsigned(word, 10, 0, UINT64_MAX, voxel, NULL))
    return true;
  if (!vol_parse_real(word, &value))
    return false;
  VOL_DISPATCH(vol_row_from_doubles)(&value, type, voxel, 1);
  VOL_DISPATCH(vol_row_to_doubles)(&header, voxel, &kept, 1);
  return kept == value || !vol_type_is_integer(type);
}

static bool read_decimal(FILE *file, VolType type, uint8_t *bytes, size_t length, GError **error) {
  char word[LONGEST_NUMBER + 1];

  for (size_t at = 0; at < length; at += vol_type_get_size(type)) {
    if (!read_word(file, word))
      return fail_short(error);
    if (!parse_voxel(word, type, bytes + at))
      return vol_fail(error, VOL_ERROR_FORMAT, _("The data hold '%.40s', which is no %s value"),
                      word, vol_type_get_name(type));
  }
  return true;
}

static bool read_chunk(const Share *share, VolStream *stream, FILE *text, uint8_t *chunk,
                       size_t length, GError **error) {
  VolType type = vol_type_is_colour(share->type) ? VOL_UINT8 : share->type;

  if (share->payload->notation == VOL_NOTATION_DECIMAL)
    return read_decimal(text, type, chunk, length, error);
  if (!(text ? read_hex(text, chunk, length, error)
             : vol_stream_read(stream, chunk, length, error)))
    return false;
  if (vol_needs_swap(share->layout.big_endian))
    VOL_DISPATCH(vol_row_swap)(type, chunk, (int64_t)(length / vol_type_get_size(type)));
  return true;
}

static bool spool_share(const Share *share, const VolSpool *spool, uint64_t start, GError **error) {
  const VolLayout *layout = &share->layout;
  g_autofree uint8_t *chunk = g_malloc0(CHUNK_BYTES);
  g_autoptr(VolStream) stream = NULL;
  g_autoptr(FILE) text = NULL;

  if (share->payload->notation == VOL_NOTATION_BINARY)
    stream = vol_stream_open(share->path, layout->offset, layout->encoding, share->job, error);
  else
    text = vol_fields_open(share->path, share->job, error);
  if (text)
    fseeko(text, (off_t)(layout->offset + layout->skip), SEEK_SET);
  else if (!stream || !vol_stream_skip(stream, layout->skip, error))
    return false;

  for (uint64_t done = 0; done < share->bytes; done += CHUNK_BYTES) {
    size_t length = MIN(CHUNK_BYTES, share->bytes - done);

    if (!vol_job_check(share->job, error) ||
        !read_chunk(share, stream, text, chunk, length, error) ||
        !vol_spool_write(spool, start + done, chunk, length, error))
      return false;
  }
  return text || vol_stream_verify(stream, error);
}

static void *blame(const Share *share, GError **error) {
  g_autofree char *name = g_filename_display_name(share->path);

  if (share->payload->paths)
    g_prefix_error(error, _("Its data file %s: "), name);
  return NULL;
}

static VolVolume *decode(const Share *shares, int count, const VolHeader *header, GError **error) {
  VolSpool spool;
  g_autoptr(VolVolume) volume = vol_spool_open(&spool, header, shares->job, error);

  for (int i = 0; volume && i < count; i++) {
    vol_job_report(shares->job, (double)i / count);
    if (!spool_share(&shares[i], &spool, i * shares->bytes, error))
      return blame(&shares[i], error);
  }
  return g_steal_pointer(&volume);
}

static VolVolume *load_in_place(const Share *shares, int count, const VolHeader *header,
                                GError **error) {
  g_autoptr(GPtrArray) pages = vol_pages_new();
  int64_t slices = header->shape[2] * header->shape[3] / count;

  for (int64_t i = 0; i < count * slices; i++) {
    const Share *share = &shares[i / slices];
    VolPage *page = vol_page_new(share->path, header->shape[0], header->shape[1], header->type);
    uint64_t start = share->layout.offset + share->layout.skip;

    vol_page_place(page, start + i % slices * vol_page_count_bytes(page), share->layout.big_endian);
    g_ptr_array_add(pages, page);
  }
  return vol_pages_load(header, pages, shares->job, error);
}

static bool check(const VolPayload *payload, const VolHeader *header, int count, GError **error) {
  if (!vol_header_check(header, error))
    return false;
  if (payload->line_skip < 0 || payload->byte_skip < VOL_SKIP_TO_END ||
      (payload->byte_skip < 0 && payload->notation != VOL_NOTATION_BINARY))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The header asks to skip a negative number of lines or bytes"));
  if (count == 0 || vol_header_count_voxels(header) % count != 0)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The header names %d data files, which cannot share its voxels equally"),
                    count);
  return count == 1 ||
         vol_unpacking_check_files(vol_header_count_bytes(header), payload->paths, error);
}

VolVolume *vol_payload_load(const VolPayload *payload, const VolHeader *header, VolJob *job,
                            GError **error) {
  int count = payload->paths ? (int)payload->paths->len : 1;

  if (!check(payload, header, count, error))
    return NULL;

  g_autofree Share *shares = g_new(Share, count);
  bool is_binary = payload->notation == VOL_NOTATION_BINARY;
  int64_t slices = header->shape[2] * header->shape[3];

  for (int i = 0; i < count; i++) {
    shares[i] = (Share){payload, payload->paths ? payload->paths->pdata[i] : payload->header_path,
                        header->type, vol_header_count_bytes(header) / count, .job = job};
    if (!locate(&shares[i], error))
      return blame(&shares[i], error);
  }

  if (is_binary && count == 1)
    return vol_voxels_load(header, shares->path, &shares->layout, job, error)
             ?: blame(shares, error);
  if (is_binary && payload->encoding == VOL_RAW && slices % count == 0 && slices <= VOL_MOST_PAGES)
    return load_in_place(shares, count, header, error);
  return decode(shares, count, header, error);
}

VolOutput *vol_payload_add_output(VolOutput *output, const char *extension, char **name,
                                  GError **error) {
  const char *header_path = vol_output_get_path(output);
  int stem = (int)(strrchr(header_path, '.') - header_path);
  g_autofree char *path = g_strdup_printf("%.*s%s", stem, header_path, extension);

  *name = g_path_get_basename(path);
  if (!strpbrk(*name, "%\r\n") && !g_ascii_isspace(**name))
    return vol_output_add_sibling(output, path, error);
  vol_fail(error, VOL_ERROR_USAGE,
           _("A detached header cannot name a file with %%, a line break or a leading space"));
  return NULL;
}
