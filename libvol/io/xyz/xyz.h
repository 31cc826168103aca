/* Point clouds as text, a point to a line. They can be far larger than a table, so they are read as
 * a stream, and their layout is found from the first lines. */
#pragma once

#include <vol/format.h>
#include <vol/mesh.h>

typedef struct {
  char separator; /* a space stands for any run of blanks */
  char mark;      /* the decimal mark */
} VolXyzDialect;

/* Without its quotes and the blanks around it. */
typedef struct {
  const char *text;
  size_t length;
} VolXyzCell;

/* Later columns are never looked at. */
enum { VOL_XYZ_COLUMNS = 64 };

typedef struct {
  int count; /* up to the last cell that is not empty */
  VolXyzCell cells[VOL_XYZ_COLUMNS];
} VolXyzRow;

void vol_xyz_cut_row(const char *line, char separator, VolXyzRow *row);
bool vol_xyz_is_comment(const char *line);

/* False if there is no such cell, or it is not a number. */
bool vol_xyz_get_number(const VolXyzRow *row, int column, char mark, double *value);

/* The dialect in which most lines hold three numbers. A field of `given` that is 0 is found.
 * `is_doubtful` is set if the other mark would do too, as a thousands separator. */
VolXyzDialect vol_xyz_find_dialect(char *const *lines, VolXyzDialect given, bool *is_doubtful);

typedef struct {
  VolXyzDialect dialect;
  int width;     /* of a usual row, up to its last number; 0 if no line holds a point */
  int header;    /* the line that names the columns, from 0; or -1 */
  int places[3]; /* the columns of each, from 0; or -1 */
  int normals[3];
  int colours[3];
  double colour_scale; /* to 0 to 255 */
  int decimals;        /* the fewest that a row's last cell has; 0 if there are too few rows */
  bool is_numbered;    /* the first column is taken to number the points, though nothing says so */
} VolXyzLayout;

/* `places` is the columns that the user named, from 1; or NULL. */
VolXyzLayout vol_xyz_find_layout(char *const *lines, VolXyzDialect dialect, const double *places);

/* The digits that follow the mark. */
int vol_xyz_count_decimals(const VolXyzCell *cell, char mark);

/* The whole lines at the start of a file. `is_whole` says that the text is all of the file. */
char **vol_xyz_split_lines(const char *text, size_t length, bool is_whole);

void *vol_xyz_read(const char *path, VolCall *call, GError **error);
