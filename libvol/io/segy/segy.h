/* SEG-Y revisions 0 to 2.1, for stacked data: one trace at each inline and crossline.
 *
 * segyio is not used: it lacks half of the sample formats, long traces and revision 2. */
#pragma once

#include "core/base.h"

#include <vol/format.h>

enum {
  SEGY_TEXT_BYTES = 3200,
  SEGY_FILE_HEADER_BYTES = 3600,
  SEGY_TRACE_HEADER_BYTES = 240,
  SEGY_RECORD_BYTES = 248, /* a kept trace header, then its inline and crossline number */
};

/* A cube carries its headers, big-endian, as attachments. The records are one deflate stream. */
#define SEGY_FILE_ATTACHMENT "segy-file-header"
#define SEGY_TRACE_ATTACHMENT "segy-trace-headers"

/* A signed integer in a header. Bytes count from 1, as in the standard. */
typedef struct {
  int byte;
  int size;
} SegyField;

#define SEGY_ENSEMBLE_TRACES ((SegyField){3213, 2})
#define SEGY_INTERVAL ((SegyField){3217, 2})
#define SEGY_SAMPLES ((SegyField){3221, 2})
#define SEGY_FORMAT ((SegyField){3225, 2})
#define SEGY_FOLD ((SegyField){3227, 2})
#define SEGY_SORTING ((SegyField){3229, 2})
#define SEGY_MEASUREMENT ((SegyField){3255, 2})
#define SEGY_LONG_SAMPLES ((SegyField){3269, 4})
#define SEGY_REAL_INTERVAL ((SegyField){3273, 8})
#define SEGY_BYTE_ORDER ((SegyField){3297, 4})
#define SEGY_MAJOR_REVISION ((SegyField){3501, 1})
#define SEGY_MINOR_REVISION ((SegyField){3502, 1})
#define SEGY_FIXED_LENGTH ((SegyField){3503, 2})
#define SEGY_EXTENDED_TEXTS ((SegyField){3505, 2})
#define SEGY_TRACE_COUNT ((SegyField){3513, 8})
#define SEGY_FIRST_TRACE ((SegyField){3521, 8})
#define SEGY_TRAILERS ((SegyField){3529, 4})

#define SEGY_TRACE_IN_LINE ((SegyField){1, 4})
#define SEGY_TRACE_IN_FILE ((SegyField){5, 4})
#define SEGY_TRACE_KIND ((SegyField){29, 2})
#define SEGY_COORDINATE_SCALAR ((SegyField){71, 2})
#define SEGY_SOURCE_X ((SegyField){73, 4})
#define SEGY_SOURCE_Y ((SegyField){77, 4})
#define SEGY_COORDINATE_UNITS ((SegyField){89, 2})
#define SEGY_DELAY ((SegyField){109, 2})
#define SEGY_TRACE_SAMPLES ((SegyField){115, 2})
#define SEGY_TRACE_INTERVAL ((SegyField){117, 2})
#define SEGY_X ((SegyField){181, 4})
#define SEGY_Y ((SegyField){185, 4})
#define SEGY_INLINE ((SegyField){189, 4})
#define SEGY_CROSSLINE ((SegyField){193, 4})
#define SEGY_TIME_SCALAR ((SegyField){215, 2})
#define SEGY_HEADER_NAME 233
#define SEGY_EXTENDED_MAP(axis) ((SegyField){161 + 8 * (axis), 8}) /* a double, in extension 1 */
#define SEGY_RECORD_LINE(axis) ((SegyField){241 + 4 * (axis), 4})

int64_t segy_get(const uint8_t *header, SegyField field, bool big_endian);
double segy_get_real(const uint8_t *header, SegyField field, bool big_endian);

/* Big-endian. */
void segy_put(uint8_t *header, SegyField field, int64_t value);

/* The field that starts at this byte of a trace header. */
SegyField segy_find_field(int byte);

/* Reverses each field of a trace header. */
void segy_swap_trace_header(uint8_t *header);

/* A scalar multiplies if it is positive, divides if it is negative, and is 1 if it is zero. */
double segy_scale(int64_t value, int64_t scalar);

typedef struct {
  const char *name; /* NULL for a code that means nothing */
  int size;
  VolType type; /* of the decoded samples */
} SegyFormat;

enum { SEGY_METRES = 1, SEGY_FEET = 2 };
enum { SEGY_IBM = 1, SEGY_LAST_FORMAT = 16 };

const SegyFormat *segy_get_format(int64_t code);

/* In place: `samples` has room for the decoded ones. */
void segy_decode(const SegyFormat *format, bool big_endian, void *samples, int64_t count);

typedef struct {
  int file;
  bool big_endian;
  GBytes *header; /* the text, the binary header as it is stored, and any extended texts */
  const SegyFormat *format;
  int64_t samples;
  double interval; /* in microseconds or millimetres; 0 if it is not stated */
  bool may_vary;   /* in the length of its traces */
  uint64_t first_trace;
  int64_t trace_header_bytes;
  int64_t trace_bytes; /* with the headers */
  int64_t traces;
} SegyFile;

/* The order in which the format code makes sense; false if it does in neither. */
bool segy_find_byte_order(const uint8_t *header, bool *big_endian);

/* Reads the file's headers, and finds where its traces lie. Close it even if this fails. */
bool segy_open(SegyFile *file, const char *path, VolJob *job, GError **error);
void segy_close(SegyFile *file);

/* One block of text, EBCDIC or ASCII, as UTF-8 lines. */
char *segy_decode_text(const uint8_t *text);

/* What a trace's header says of its place. */
typedef struct {
  int32_t line[2];
  double map[2];
} SegyPlace;

/* Where the user says that those are. */
typedef struct {
  SegyField line[2];
  SegyField map[2];
  bool is_map_given; /* so that the extension of a trace header does not override it */
} SegyFields;

typedef struct {
  SegyPlace *places; /* for each trace; free it with vol_free() */
  double delay;      /* of the first live trace, in milliseconds */
  bool delay_varies;
  bool has_angles; /* its coordinates are seconds of arc or degrees */
  int64_t dead_traces;
  GBytes *records; /* NULL if the job wants only the header */
} SegyScan;

/* Reads every trace header. Clear the scan even if this fails. */
bool segy_scan(const SegyFile *file, const SegyFields *fields, SegyScan *scan, VolJob *job,
               GError **error);
void segy_scan_clear(SegyScan *scan);

/* Sets the header's shape in x and y and its line numbers, and returns for each cell, x fastest,
 * the number of its trace counted from 1, or 0. It fails as ambiguous if the traces form no grid.
 */
uint32_t *segy_find_grid(const SegyPlace *places, int64_t count, VolHeader *header, GError **error);

/* Sets the first two rows of the affine, and returns how far the worst trace lies from its cell, in
 * cells. If there are no usable coordinates it returns NaN, and the rows give line numbers. */
double segy_fit_map(const SegyPlace *places, int64_t count, VolHeader *header);

/* Takes the descriptor of `file`, and `cells`. */
VolVolume *segy_volume_new(const VolHeader *header, SegyFile *file, uint32_t *cells, VolJob *job);

void *segy_read(const char *path, VolCall *call, GError **error);
bool segy_write(void *data, VolOutput *output, VolCall *call, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SegyFile, segy_close)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SegyScan, segy_scan_clear)
