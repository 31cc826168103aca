/* JPEG in DICOM. libjpeg decodes the lossy kind of 8 bits. Lossless JPEG and JPEG 2000 are left to
 * dcm2niix, which takes it on trust that their streams agree with the header. */
#include "core/base.h"
#include "io/dicom/dicom.h"
#include "io/fields.h"

#include <setjmp.h>

#include <jpeglib.h> /* after stdio.h, */

#include <jerror.h> /* and before this */

enum { LOSSLESS_FRAME = 0xC3, SCAN = 0xDA };

typedef struct {
  struct jpeg_decompress_struct info;
  struct jpeg_error_mgr errors;
  jmp_buf escape;
  GError **error;
} Decoder;

static bool fail_mismatch(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("Its JPEG pixels are not of the size or the kind that its header gives"));
}

static void give_up(j_common_ptr info) {
  Decoder *decoder = (Decoder *)info;
  char message[JMSG_LENGTH_MAX];

  info->err->format_message(info, message);
  vol_fail(decoder->error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"), ": ",
           message);
  longjmp(decoder->escape, 1);
}

/* libjpeg only warns when it makes pixels up. Two of its warnings are about harmless habits. */
static void take_message(j_common_ptr info, int level) {
  int code = info->err->msg_code;

  if (level < 0 && code != JWRN_NOT_SEQUENTIAL && code != JWRN_EXTRANEOUS_DATA)
    give_up(info);
}

/* The header names the colours (PS3.5 section 8.2.1), unless the stream shows it to be wrong. */
static bool is_plain_rgb(const VolDicomFile *file, const struct jpeg_decompress_struct *info) {
  return g_str_equal(file->photometric, "RGB") && info->num_components == 3 &&
         !info->saw_JFIF_marker && !info->saw_Adobe_marker && info->max_h_samp_factor == 1 &&
         info->max_v_samp_factor == 1;
}

/* libjpeg fails by a jump to here. */
static bool try_decoding(Decoder *decoder, const VolDicomFile *file, const uint8_t *bytes,
                         size_t length, uint8_t *pixels) {
  struct jpeg_decompress_struct *info = &decoder->info;

  if (setjmp(decoder->escape))
    return false;
  jpeg_create_decompress(info);
  jpeg_mem_src(info, bytes, length);
  jpeg_read_header(info, true);
  if ((int)info->image_width != file->size[0] || (int)info->image_height != file->size[1] ||
      info->num_components != file->samples || info->progressive_mode)
    return fail_mismatch(decoder->error);
  if (is_plain_rgb(file, info))
    info->jpeg_color_space = JCS_RGB;

  jpeg_start_decompress(info);
  while (info->output_scanline < info->output_height) {
    JSAMPROW row = pixels + (size_t)info->output_scanline * file->size[0] * file->samples;

    jpeg_read_scanlines(info, &row, 1);
  }
  return true;
}

bool vol_dicom_decode_jpeg(const VolDicomFile *file, const uint8_t *bytes, size_t length,
                           uint8_t *pixels, GError **error) {
  Decoder decoder = {.error = error};

  decoder.info.err = jpeg_std_error(&decoder.errors);
  decoder.errors.error_exit = give_up;
  decoder.errors.emit_message = take_message;

  bool ok = try_decoding(&decoder, file, bytes, length, pixels);

  jpeg_destroy_decompress(&decoder.info);
  return ok;
}

static int64_t get_number(const uint8_t *bytes, int size) {
  int64_t value = 0;

  for (int i = 0; i < size; i++)
    value = value << 8 | bytes[i];
  return value;
}

static bool matches(const VolDicomFile *file, int64_t columns, int64_t rows, int64_t samples) {
  return columns == file->size[0] && rows == file->size[1] && samples == file->samples &&
         file->precision <= file->bits;
}

/* The SIZ segment of ISO 15444-1. A signed stream under an unsigned header has no sure meaning. */
static bool inspect_jpeg_2000(VolDicomFile *file, const uint8_t *bytes, size_t length) {
  const uint8_t *start = memmem(bytes, length, "\xFF\x4F\xFF\x51", 4);

  if (!start || start + 43 > bytes + length)
    return true;
  file->precision = (start[42] & 0x7F) + 1;
  return (file->is_signed || start[42] < 0x80 || file->precision == file->bits) &&
         matches(file, get_number(start + 8, 4) - get_number(start + 16, 4),
                 get_number(start + 12, 4) - get_number(start + 20, 4), get_number(start + 40, 2));
}

/* The frame header of ITU-T T.81, among the segments before the first scan. */
static bool inspect_lossless(VolDicomFile *file, const uint8_t *bytes, size_t length) {
  for (size_t at = 2; at + 10 <= length && bytes[at] == 0xFF && bytes[at + 1] != SCAN;
       at += 2 + get_number(bytes + at + 2, 2)) {
    if (bytes[at + 1] != LOSSLESS_FRAME)
      continue;
    file->precision = bytes[at + 4];
    return matches(file, get_number(bytes + at + 7, 2), get_number(bytes + at + 5, 2),
                   bytes[at + 9]);
  }
  return true;
}

bool vol_dicom_inspect_jpeg(VolDicomFile *file, const uint8_t *bytes, size_t length,
                            GError **error) {
  if (vol_is_one_of(file->syntax, "1.2.840.10008.1.2.4.90|1.2.840.10008.1.2.4.91"))
    return inspect_jpeg_2000(file, bytes, length) || fail_mismatch(error);
  if (vol_is_one_of(file->syntax, "1.2.840.10008.1.2.4.57|1.2.840.10008.1.2.4.70"))
    return inspect_lossless(file, bytes, length) || fail_mismatch(error);
  return true;
}
