/* The layout of LAS files, after the ASPRS specifications 1.0 to 1.5. All numbers are
 * little-endian. */
#pragma once

#include <vol/format.h>

#pragma pack(push, 1)

typedef struct {
  char signature[4];
  uint16_t source;
  uint16_t encoding;
  uint8_t project[16];
  uint8_t major;
  uint8_t minor;
  char system[32];
  char software[32];
  uint16_t day;
  uint16_t year;
  uint16_t header_size;
  uint32_t points_start;
  uint32_t notes;
  uint8_t format;
  uint16_t record_size;
  uint32_t legacy_count;
  uint32_t legacy_returns[5];
  double scale[3];
  double offset[3];
  double bounds[3][2];     /* the greatest, then the least */
  uint64_t waveform_start; /* from 1.3 on */
  uint64_t tail_start;     /* from 1.4 on */
  uint32_t tail_notes;
  uint64_t count;
  uint64_t returns[15];
  double times[2];      /* from 1.5 on */
  uint16_t time_offset; /* in millions of seconds */
} VolLasHeader;

/* Starts a variable length record, such as the map projection. */
typedef struct {
  uint16_t reserved;
  char user[16];
  uint16_t id;
  uint16_t length;
  char description[32];
} VolLasNote;

/* The same after the points. */
typedef struct {
  uint16_t reserved;
  char user[16];
  uint16_t id;
  uint64_t length;
  char description[32];
} VolLasTailNote;

#pragma pack(pop)

G_STATIC_ASSERT(sizeof(VolLasHeader) == 393);

enum { VOL_LAS_FORMATS = 11, VOL_LAS_FIRST_WIDE_FORMAT = 6, VOL_LAS_PLACE_BYTES = 12 };

/* Our note, which holds the history. Its id is its version. */
#define VOL_LAS_USER "Volscope"
enum { VOL_LAS_HISTORY = 1 };

/* The size of a point's record, and where its parts start; 0 for one that it lacks. */
typedef struct {
  int size;
  int time;
  int colour;
} VolLasFormat;

extern const VolLasFormat vol_las_formats[VOL_LAS_FORMATS];

static inline size_t vol_las_get_header_size(int minor) {
  return minor >= 5   ? sizeof(VolLasHeader)
         : minor == 4 ? offsetof(VolLasHeader, times)
         : minor == 3 ? offsetof(VolLasHeader, tail_start)
                      : offsetof(VolLasHeader, waveform_start);
}

/* The header at the start of `head`, with the fields that it lacks as zero. */
VolLasHeader vol_las_get_header(const void *head, size_t length);

/* The note after `note`, or the first if that is NULL. NULL at the end, which may be early. */
const VolLasNote *vol_las_next_note(GBytes *head, const VolLasNote *note);

bool vol_las_is_from(const char user[16], const char *name);

void *vol_las_read(const char *path, VolCall *call, GError **error);
bool vol_las_write(void *points, VolOutput *output, VolCall *call, GError **error);
