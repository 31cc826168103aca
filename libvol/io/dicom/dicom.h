/* DICOM. dcm2niix decodes most pixels and knows the vendors' ways. We read just enough of each
 * header to sort files into series, to refuse a series that is cut or has gaps, and to place its
 * slices. */
#pragma once

#include <vol/format.h>

/* Where the value of an element lies in its file. */
typedef struct {
  uint64_t start;
  uint32_t length;
} VolDicomSpan;

typedef struct {
  double at[3]; /* LPS mm */
} VolDicomPosition;

/* One file. A field that it lacks is empty or zero. */
typedef struct {
  char *path;
  GError *damage; /* if set, the fields are those that came before it */
  char syntax[68];
  char series_uid[68];
  char instance_uid[68];
  char modality[20];
  char description[68];
  char series_number[16];
  char instance_number[16];
  bool is_mosaic;
  int size[2]; /* columns and rows; zero if the file holds no image */
  int samples;
  int bits;
  bool is_signed;
  char photometric[20];
  bool is_planar;
  bool is_encapsulated;
  int precision; /* the bits in a stream of lossless JPEG or JPEG 2000; or 0 */
  int frames;
  double spacing[2];    /* between rows, and between columns; or 0 */
  double directions[6]; /* along a row, and down a column; or 0 */
  bool is_turning;      /* its frames differ in their directions */
  GArray *positions;    /* of VolDicomPosition: none, or one for each frame */
  VolDicomSpan syntax_span;
  VolDicomSpan photometric_span;
  VolDicomSpan planar_span;
  uint64_t pixels_start; /* after the tag and the length of their element, */
  bool has_pixel_type;   /* which may also state a type */
} VolDicomFile;

/* Whether the first 132 bytes are those of DICOM, with or without its preamble. */
bool vol_dicom_has_signature(const uint8_t *head);

/* NULL if the file is not DICOM. */
VolDicomFile *vol_dicom_scan(const char *path, VolJob *job);
void vol_dicom_file_free(VolDicomFile *file);

/* Of all its frames, once they are decoded. */
uint64_t vol_dicom_count_bytes(const VolDicomFile *file);

/* Writes a copy with plain pixels of a file that dcm2niix would not decode, or not rightly. */
bool vol_dicom_needs_unpacking(const VolDicomFile *file);
bool vol_dicom_unpack(const VolDicomFile *file, const char *path, VolJob *job, GError **error);

/* These decode one frame, to little-endian samples side by side. */
bool vol_dicom_decode_rle(const VolDicomFile *file, const uint8_t *bytes, size_t length,
                          uint8_t *pixels, GError **error);
bool vol_dicom_decode_jpeg(const VolDicomFile *file, const uint8_t *bytes, size_t length,
                           uint8_t *pixels, GError **error);

/* Given the start of the first frame, sets the precision, and refuses a stream that does not agree
 * with the header. */
bool vol_dicom_inspect_jpeg(VolDicomFile *file, const uint8_t *bytes, size_t length,
                            GError **error);

/* Where the slices of a series lie, in the order of their normal. */
typedef struct {
  int64_t count; /* 0 if the headers do not tell */
  VolAffine affine;
} VolDicomStack;

/* Refuses missing slices and uneven steps. */
bool vol_dicom_measure(const GPtrArray *files, VolDicomStack *stack, GError **error);

/* What dcm2niix made of a series. Its files are gone, but the volumes can still be read. */
typedef struct {
  GPtrArray *volumes;
  GPtrArray *suffixes; /* by which it tells them apart: "e2", "ph" or "" */
  GString *log;
} VolDicomResult;

bool vol_dicom_convert(const GPtrArray *files, VolDicomResult *result, VolJob *job, GError **error);
void vol_dicom_result_clear(VolDicomResult *result);

/* `series` names it, and `wanted`, which may be NULL, one of the parts that dcm2niix makes of it.
 */
VolVolume *vol_dicom_load_series(const GPtrArray *files, const char *series, const char *wanted,
                                 VolJob *job, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolDicomFile, vol_dicom_file_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolDicomResult, vol_dicom_result_clear)
