/* Which columns of a text cloud hold what: by their names, or else by their values. */
#include "core/base.h"
#include "io/fields.h"
#include "io/xyz/xyz.h"

enum { ROLES = 9, ENOUGH_ROWS = 10 };

/* Columns of counts and classes are whole numbers too, but small ones. */
enum { DARKEST_COLOUR = 32 };

/* In lower case, without units and punctuation. */
static const char *const names[ROLES] = {
  "x|posx|positionx|pointx|coordx|xcoord|xcoordinate|xpos|xm|xmm|xft|points0",
  "y|posy|positiony|pointy|coordy|ycoord|ycoordinate|ypos|ym|ymm|yft|points1",
  "z|posz|positionz|pointz|coordz|zcoord|zcoordinate|zpos|zm|zmm|zft|points2",
  "nx|normalx|xnormal|normals0",
  "ny|normaly|ynormal|normals1",
  "nz|normalz|znormal|normals2",
  "r|red|rf",
  "g|green|gf",
  "b|blue|bf",
};

/* These count only where no column is called x, y or z. */
static const char *const survey_names[3] = {
  "e|east|easting|eastingm|lon|long|longitude",
  "n|north|northing|northingm|lat|latitude",
  "h|height|heightm|elev|elevation|elevationm|alt|altitude|level|rl|depth",
};

/* The numbers of the first lines. */
typedef struct {
  int first_line;
  int rows;
  int width;
  uint64_t numeric; /* a bit for each column */
  double (*values)[VOL_XYZ_COLUMNS];
} Sample;

typedef struct {
  double low;
  double high;
  bool is_whole;
  bool is_rising;
} Range;

/* Returns a bit for each cell that is a number, or 0 unless there are three. */
static uint64_t read_line(const char *line, VolXyzDialect dialect, VolXyzRow *row, double *values) {
  uint64_t numeric = 0;

  vol_xyz_cut_row(vol_xyz_is_comment(line) ? "" : line, dialect.separator, row);
  for (int column = 0; column < row->count; column++)
    numeric |= (uint64_t)vol_xyz_get_number(row, column, dialect.mark, &values[column]) << column;
  return __builtin_popcountll(numeric) >= 3 ? numeric : 0;
}

/* The set of numeric columns that most lines have: a title may hold numbers too. */
static uint64_t find_usual_columns(char *const *lines, VolXyzDialect dialect) {
  guint count = g_strv_length((char **)lines);
  g_autofree uint64_t *sets = g_new(uint64_t, count);
  uint64_t best = 0;
  int most_votes = 0;

  for (guint i = 0; i < count; i++) {
    int votes = 0;

    sets[i] = read_line(lines[i], dialect, &(VolXyzRow){0}, (double[VOL_XYZ_COLUMNS]){0});
    for (guint other = 0; sets[i] && other <= i; other++)
      votes += sets[other] == sets[i];
    if (votes > most_votes) {
      most_votes = votes;
      best = sets[i];
    }
  }
  return best;
}

static void take_sample(char *const *lines, VolXyzLayout *layout, Sample *sample) {
  int decimals = INT_MAX;

  sample->numeric = find_usual_columns(lines, layout->dialect);
  for (int line = 0; sample->numeric && lines[line]; line++) {
    VolXyzRow row;

    if (read_line(lines[line], layout->dialect, &row, sample->values[sample->rows]) !=
        sample->numeric)
      continue;
    if (sample->rows++ == 0) {
      sample->first_line = line;
      sample->width = row.count;
    }
    if (lines[line + 1])
      decimals =
        MIN(decimals, vol_xyz_count_decimals(&row.cells[row.count - 1], layout->dialect.mark));
  }
  layout->width = sample->numeric ? (int)g_bit_storage(sample->numeric) : 0;
  layout->decimals = sample->rows >= ENOUGH_ROWS ? decimals : 0;
}

static Range measure(const Sample *sample, int column) {
  Range range = {INFINITY, -INFINITY, true, sample->rows >= 3};

  for (int row = 0; row < sample->rows; row++) {
    double value = sample->values[row][column];

    range.is_rising = range.is_rising && value > range.high;
    range.is_whole = range.is_whole && value == rint(value);
    range.low = fmin(range.low, value);
    range.high = fmax(range.high, value);
  }
  return range;
}

/* The first numeric column from `column` on, or -1. */
static int find_numeric(const Sample *sample, int column) {
  for (; column < VOL_XYZ_COLUMNS; column++)
    if (sample->numeric >> column & 1)
      return column;
  return -1;
}

static char *simplify_name(const VolXyzCell *cell) {
  GString *name = g_string_new(NULL);

  for (size_t i = 0; i < cell->length && !strchr("([", cell->text[i]); i++)
    if (g_ascii_isalnum(cell->text[i]))
      g_string_append_c(name, g_ascii_tolower(cell->text[i]));
  return g_string_free(name, false);
}

/* Returns the number of columns. Between blanks, a unit or a comment sign is a cell but no column.
 */
static int find_names(const char *line, char separator, const char *const *wanted, int roles,
                      int *columns) {
  VolXyzRow row;
  int column = 0;

  vol_xyz_cut_row(line, separator, &row);
  for (int i = 0; i < row.count; i++) {
    g_autofree char *name = simplify_name(&row.cells[i]);

    for (int role = 0; role < roles; role++)
      if (columns[role] < 0 && vol_is_one_of(name, wanted[role]))
        columns[role] = column;
    column += *name || separator != ' ';
  }
  return column;
}

static bool are_all_found(const int columns[3]) {
  return columns[0] >= 0 && columns[1] >= 0 && columns[2] >= 0;
}

static bool read_header(const char *line, char separator, const Sample *sample,
                        VolXyzLayout *layout) {
  int columns[ROLES] = {-1, -1, -1, -1, -1, -1, -1, -1, -1};
  int *triples[] = {layout->places, layout->normals, layout->colours};
  int count = find_names(line, separator, names, ROLES, columns);

  find_names(line, separator, survey_names, 3, columns);
  if (!are_all_found(columns) || MAX(MAX(columns[0], columns[1]), columns[2]) >= sample->width)
    return false;

  /* R gives the column of row names no name. */
  Range first = measure(sample, 0);
  int shift =
    count == sample->width - 1 && (!(sample->numeric & 1) || (first.is_whole && first.is_rising));

  for (int role = 0; role < ROLES; role++)
    if (are_all_found(&columns[role / 3 * 3]))
      triples[role / 3][role % 3] = columns[role] + shift;
  return true;
}

static void find_header(char *const *lines, const Sample *sample, VolXyzLayout *layout) {
  const char separators[] = {layout->dialect.separator, ',', ' '};

  for (int line = sample->first_line - 1; line >= 0 && layout->header < 0; line--)
    for (size_t i = 0; i < sizeof separators && layout->header < 0; i++)
      if (read_header(lines[line], separators[i], sample, layout))
        layout->header = line;
}

/* Surveyors, and programs that save tables, number their points. */
static void guess_places(const Sample *sample, VolXyzLayout *layout) {
  int column = find_numeric(sample, 0);
  Range first = measure(sample, column);

  layout->is_numbered = __builtin_popcountll(sample->numeric) > 3 && first.is_whole &&
                        first.is_rising &&
                        !measure(sample, find_numeric(sample, column + 1)).is_whole;
  column += layout->is_numbered;
  for (int axis = 0; axis < 3; column++)
    column = layout->places[axis++] = find_numeric(sample, column);
}

static bool holds_normals(const Sample *sample, int column) {
  bool has_fractions = false;

  for (int row = 0; row < sample->rows; row++) {
    const double *parts = &sample->values[row][column];

    if (!(fabs(parts[0] * parts[0] + parts[1] * parts[1] + parts[2] * parts[2] - 1) < 0.02))
      return false;
  }
  for (int part = 0; part < 3; part++)
    has_fractions = has_fractions || !measure(sample, column + part).is_whole;
  return has_fractions || column + 3 == sample->width;
}

/* How far three columns are from grey, or infinity if they are no colour. Beside an intensity or an
 * opacity, the three that are most alike are red, green and blue. */
static double measure_colour(const Sample *sample, int column) {
  double spread = 0;
  double brightest = 0;

  for (int part = 0; part < 3; part++) {
    Range range = measure(sample, column + part);

    if (!range.is_whole || range.low < 0 || range.high > 255)
      return INFINITY;
    brightest = fmax(brightest, range.high);
  }
  for (int row = 0; row < sample->rows; row++) {
    const double *parts = &sample->values[row][column];

    spread += fabs(parts[0] - parts[1]) + fabs(parts[1] - parts[2]);
  }
  return brightest >= DARKEST_COLOUR ? spread : INFINITY;
}

static void guess_extras(const Sample *sample, VolXyzLayout *layout) {
  int first = MAX(MAX(layout->places[0], layout->places[1]), layout->places[2]) + 1;
  double least_spread = INFINITY;

  for (int column = first; column + 3 <= sample->width; column++) {
    if ((sample->numeric >> column & 7) != 7)
      continue;

    double spread = measure_colour(sample, column);
    int *triple = layout->normals[0] < 0 && holds_normals(sample, column) ? layout->normals
                  : spread < least_spread                                 ? layout->colours
                                                                          : NULL;

    for (int part = 0; triple && part < 3; part++)
      triple[part] = column + part;
    least_spread = fmin(least_spread, spread);
  }
}

static double find_colour_scale(const Sample *sample, const int columns[3]) {
  double brightest = 0;
  bool is_whole = true;

  for (int part = 0; part < 3 && columns[part] >= 0 && columns[part] < sample->width; part++) {
    brightest = fmax(brightest, measure(sample, columns[part]).high);
    is_whole = is_whole && measure(sample, columns[part]).is_whole;
  }
  return brightest > 255 ? 1 / 257.0 : brightest <= 1 && !is_whole ? 255 : 1;
}

VolXyzLayout vol_xyz_find_layout(char *const *lines, VolXyzDialect dialect, const double *places) {
  VolXyzLayout layout = {dialect, 0, -1, {-1, -1, -1}, {-1, -1, -1}, {-1, -1, -1}};
  g_autofree void *values =
    g_malloc0_n(g_strv_length((char **)lines) + 1, sizeof(double[VOL_XYZ_COLUMNS]));
  Sample sample = {.values = values};

  take_sample(lines, &layout, &sample);
  if (sample.rows == 0)
    return layout;

  find_header(lines, &sample, &layout);
  for (int axis = 0; places && axis < 3; axis++)
    layout.places[axis] = (int)places[axis] - 1;
  if (layout.places[0] < 0)
    guess_places(&sample, &layout);
  if (layout.header < 0)
    guess_extras(&sample, &layout);
  layout.colour_scale = find_colour_scale(&sample, layout.colours);
  return layout;
}
