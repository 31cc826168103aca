/* Walking the elements of a DICOM file, as PS3.5 section 7 encodes them. */
#include "core/base.h"
#include "core/job.h"
#include "core/text.h"
#include "io/dicom/dicom.h"
#include "io/fields.h"

enum { PREAMBLE_BYTES = 128, LONGEST_VALUE = 256, META_GROUP = 2, ITEM_GROUP = 0xFFFE };

#define UNDEFINED_LENGTH UINT32_MAX

/* Tags, as group and element. */
#define TRANSFER_SYNTAX 0x00020010
#define IMAGE_TYPE 0x00080008
#define INSTANCE_UID 0x00080018
#define MODALITY 0x00080060
#define SERIES_DESCRIPTION 0x0008103E
#define SERIES_UID 0x0020000E
#define SERIES_NUMBER 0x00200011
#define INSTANCE_NUMBER 0x00200013
#define POSITION 0x00200032
#define ORIENTATION 0x00200037
#define PLANE_POSITIONS 0x00209113
#define PLANE_ORIENTATIONS 0x00209116
#define SAMPLES 0x00280002
#define PHOTOMETRIC 0x00280004
#define PLANAR 0x00280006
#define FRAMES 0x00280008
#define ROWS 0x00280010
#define COLUMNS 0x00280011
#define PIXEL_SPACING 0x00280030
#define BITS_ALLOCATED 0x00280100
#define PIXEL_REPRESENTATION 0x00280103
#define PIXEL_MEASURES 0x00289110
#define SHARED_GROUPS 0x52009229
#define PER_FRAME_GROUPS 0x52009230
#define SPECTRA 0x56000020
#define FLOAT_PIXELS 0x7FE00008
#define DOUBLE_PIXELS 0x7FE00009
#define PIXELS 0x7FE00010
#define ITEM 0xFFFEE000
#define ITEM_END 0xFFFEE00D
#define SEQUENCE_END 0xFFFEE0DD

typedef struct {
  FILE *stream;
  uint64_t offset;
  uint64_t size;
  bool big_endian;
  VolDicomFile *file;
} Scanner;

typedef struct {
  uint64_t start;
  uint32_t tag;
  uint32_t length;
} Element;

bool vol_dicom_has_signature(const uint8_t *head) {
  bool starts_bare =
    (head[0] == META_GROUP || head[0] == 8) && head[1] == 0 && head[2] <= 0x18 && head[3] == 0;
  bool has_type = g_ascii_isupper(head[4]) && g_ascii_isupper(head[5]);
  bool has_length = head[4] > 0 && head[4] % 2 == 0 && head[5] == 0 && head[6] == 0 && head[7] == 0;
  size_t next = 8 + (has_type ? head[6] : head[4]);

  return memcmp(head + PREAMBLE_BYTES, "DICM", 4) == 0 ||
         (starts_bare && (has_type || has_length) && next < PREAMBLE_BYTES &&
          head[next] == head[0] && head[next + 1] == 0 && head[next + 2] > head[2]);
}

static bool take(Scanner *scanner, void *bytes, size_t length) {
  scanner->offset += length;
  return fread_unlocked(bytes, 1, length, scanner->stream) == length;
}

static bool skip(Scanner *scanner, uint64_t length) {
  scanner->offset += length;
  return scanner->offset <= scanner->size &&
         fseeko(scanner->stream, (off_t)scanner->offset, SEEK_SET) == 0;
}

static uint32_t decode(const uint8_t *bytes, int size, bool big_endian) {
  uint32_t value = 0;

  for (int i = 0; i < size; i++)
    value = value << 8 | bytes[big_endian ? i : size - 1 - i];
  return value;
}

/* Whether types are explicit is seen from each element, since files mix the two and misstate it. */
static bool read_element(Scanner *scanner, Element *element) {
  uint8_t bytes[8];

  element->start = scanner->offset;
  if (!take(scanner, bytes, sizeof bytes))
    return false;

  bool big_endian = scanner->big_endian && decode(bytes, 2, false) != META_GROUP;
  char type[] = {(char)bytes[4], (char)bytes[5], '\0'};
  bool may_have_type = decode(bytes, 2, big_endian) != ITEM_GROUP && g_ascii_isupper(type[0]) &&
                       g_ascii_isupper(type[1]) &&
                       (decode(bytes, 2, false) == META_GROUP ||
                        !g_str_equal(scanner->file->syntax, "1.2.840.10008.1.2") ||
                        element->start < scanner->file->syntax_span.start + LONGEST_VALUE);

  element->tag = decode(bytes, 2, big_endian) << 16 | decode(bytes + 2, 2, big_endian);
  if (may_have_type && vol_is_one_of(type, "OB|OD|OF|OL|OV|OW|SQ|SV|UC|UN|UR|UT|UV")) {
    if (!take(scanner, bytes + 4, 4))
      return false;
  } else if (may_have_type) {
    element->length = decode(bytes + 6, 2, big_endian);
    return true;
  }
  element->length = decode(bytes + 4, 4, big_endian);
  return true;
}

static bool parse_reals(const char *text, double *values, int count) {
  g_auto(GStrv) words = g_strsplit(text, "\\", -1);
  double parsed[6];

  for (int i = 0; i < count; i++)
    if (!words[i] || !vol_parse_real(words[i], &parsed[i]) || !(fabs(parsed[i]) < 1e9))
      return false;
  memcpy(values, parsed, count * sizeof *values);
  return true;
}

static void keep_geometry(VolDicomFile *file, uint32_t tag, const char *text) {
  VolDicomPosition position;
  double directions[6];

  if (tag == PIXEL_SPACING)
    parse_reals(text, file->spacing, 2);
  if (tag == POSITION && parse_reals(text, position.at, 3))
    g_array_append_val(file->positions, position);
  if (tag != ORIENTATION || !parse_reals(text, directions, 6))
    return;

  for (int i = 0; i < 6; i++) {
    file->is_turning |=
      file->directions[i] != 0 && fabs(file->directions[i] - directions[i]) > 1e-3;
    file->directions[i] = directions[i];
  }
}

#define KEEP_TEXT(field) g_strlcpy(field, g_strstrip(text), sizeof(field))

static void keep(Scanner *scanner, uint32_t tag, char *text, VolDicomSpan span) {
  VolDicomFile *file = scanner->file;
  int number = (int)decode((uint8_t *)text, 2, scanner->big_endian);

  switch (tag) { /* clang-format off */
  case TRANSFER_SYNTAX: KEEP_TEXT(file->syntax); file->syntax_span = span; break;
  case INSTANCE_UID: KEEP_TEXT(file->instance_uid); break;
  case MODALITY: KEEP_TEXT(file->modality); break;
  case SERIES_DESCRIPTION: KEEP_TEXT(file->description); break;
  case SERIES_UID: KEEP_TEXT(file->series_uid); break;
  case SERIES_NUMBER: KEEP_TEXT(file->series_number); break;
  case INSTANCE_NUMBER: KEEP_TEXT(file->instance_number); break;
  case IMAGE_TYPE: file->is_mosaic = strstr(text, "MOSAIC") != NULL; break;
  case SAMPLES: file->samples = number; break;
  case PHOTOMETRIC: KEEP_TEXT(file->photometric); file->photometric_span = span; break;
  case PLANAR: file->is_planar = number != 0; file->planar_span = span; break;
  case FRAMES: file->frames = (int)fmin(fmax(g_ascii_strtod(text, NULL), 1), INT32_MAX); break;
  case ROWS: file->size[1] = number; break;
  case COLUMNS: file->size[0] = number; break;
  case BITS_ALLOCATED: file->bits = number; break;
  case PIXEL_REPRESENTATION: file->is_signed = number != 0; break;
  default: keep_geometry(file, tag, text); /* clang-format on */
  }
}

static bool read_value(Scanner *scanner, const Element *element) {
  char text[LONGEST_VALUE + 2] = {0};
  VolDicomSpan span = {scanner->offset, element->length};

  if (!take(scanner, text, element->length))
    return false;
  keep(scanner, element->tag, text, span);
  scanner->big_endian = g_str_equal(scanner->file->syntax, "1.2.840.10008.1.2.2");
  return true;
}

/* Passes all up to the end of a sequence or an item of undefined length. */
static bool skip_nested(Scanner *scanner) {
  Element element;

  for (int depth = 1; depth > 0;) {
    if (!read_element(scanner, &element))
      return false;
    if (element.tag == ITEM_END || element.tag == SEQUENCE_END)
      depth--;
    else if (element.length == UNDEFINED_LENGTH)
      depth++;
    else if (!skip(scanner, element.length))
      return false;
  }
  return true;
}

/* The sequences that place the frames of an enhanced file are read as if they were not nested. */
static bool is_opened(uint32_t tag) {
  return tag >> 16 == ITEM_GROUP || tag == SHARED_GROUPS || tag == PER_FRAME_GROUPS ||
         tag == PLANE_POSITIONS || tag == PLANE_ORIENTATIONS || tag == PIXEL_MEASURES;
}

uint64_t vol_dicom_count_bytes(const VolDicomFile *file) {
  double bits = (double)file->size[0] * file->size[1] * file->samples * file->frames * file->bits;

  return (uint64_t)fmin(bits / 8, 0x1p62);
}

/* The first item is a table of offsets, and the second starts the first frame. */
static bool check_items(Scanner *scanner) {
  uint8_t head[4096];
  Element item;

  if (!read_element(scanner, &item) || !skip(scanner, item.length) || !read_element(scanner, &item))
    return false;

  size_t length = MIN(item.length, sizeof head);

  return item.tag == ITEM && take(scanner, head, length) && skip(scanner, item.length - length) &&
         skip_nested(scanner) &&
         vol_dicom_inspect_jpeg(scanner->file, head, length, &scanner->file->damage);
}

static bool check_pixels(Scanner *scanner, const Element *element) {
  VolDicomFile *file = scanner->file;
  uint64_t bytes = vol_dicom_count_bytes(file);

  file->pixels_start = scanner->offset;
  file->has_pixel_type = scanner->offset - element->start > 8;
  file->is_encapsulated = element->length == UNDEFINED_LENGTH;
  if (file->is_encapsulated)
    return check_items(scanner);
  return element->length >=
           (file->samples == 3 ? bytes / 3 * 2 : bytes) /* colour may be subsampled */
         && skip(scanner, element->length);
}

/* False if the file is cut. */
static bool walk(Scanner *scanner) {
  VolDicomFile *file = scanner->file;
  Element element;

  while (scanner->offset < scanner->size) {
    if (!read_element(scanner, &element))
      return false;
    if (element.tag == PIXELS || element.tag == FLOAT_PIXELS || element.tag == DOUBLE_PIXELS)
      return check_pixels(scanner, &element);
    if (element.tag == SPECTRA)
      file->size[0] = file->size[1] = 0;
    if (element.tag == PER_FRAME_GROUPS)
      g_array_set_size(file->positions, 0);

    if (!is_opened(element.tag) &&
        !(element.length == UNDEFINED_LENGTH ? skip_nested(scanner)
          : element.length <= LONGEST_VALUE  ? read_value(scanner, &element)
                                             : skip(scanner, element.length)))
      return false;
  }
  return file->size[1] == 0;
}

VolDicomFile *vol_dicom_scan(const char *path, VolJob *job) {
  g_autoptr(FILE) stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
  uint8_t head[PREAMBLE_BYTES + 4] = {0};
  struct stat status;

  if (!stream || fstat(fileno(stream), &status) != 0 || fread(head, 1, sizeof head, stream) == 0 ||
      !vol_dicom_has_signature(head))
    return NULL;

  VolDicomFile *file = g_new0(VolDicomFile, 1);
  Scanner scanner = {stream, 0, status.st_size, .file = file};

  vol_job_protect(job, &status);
  file->path = g_strdup(path);
  file->samples = file->frames = 1;
  file->positions = g_array_new(false, false, sizeof(VolDicomPosition));
  skip(&scanner, memcmp(head + PREAMBLE_BYTES, "DICM", 4) == 0 ? sizeof head : 0);

  bool is_whole = walk(&scanner);

  if (file->damage)
    return file;
  if (g_str_equal(file->syntax, "1.2.840.10008.1.2.1.99"))
    vol_fail(&file->damage, VOL_ERROR_FORMAT,
             _("dcm2niix cannot read the deflated transfer syntax. Unpack it with `dcmconv +te`"));
  else if (!is_whole)
    vol_fail(&file->damage, VOL_ERROR_FORMAT,
             _("The file is truncated or corrupt: it ends before its pixels do"));
  return file;
}

void vol_dicom_file_free(VolDicomFile *file) {
  g_free(file->path);
  g_clear_error(&file->damage);
  g_array_unref(file->positions);
  g_free(file);
}
