/* The cells and numbers of a text cloud. */
#include "core/base.h"
#include "core/text.h"
#include "io/text-file.h"
#include "io/xyz/xyz.h"

/* A double holds any number of this many digits, so one division rounds it correctly. */
enum { EXACT_DIGITS = 15 };
enum { LONGEST_NUMBER = 80, SAMPLE_LINES = 400 };

static inline bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}

static inline bool ends_cell(char letter, char separator) {
  return letter == separator || letter == '\0' || (separator == ' ' && letter == '\t');
}

/* Returns where the cell stops: at a separator, or at the end of the line. */
static const char *cut_cell(const char *next, char separator, VolXyzCell *cell) {
  while (is_blank(*next) && (*next != separator || separator == ' '))
    next++;

  const char *start = next;
  const char *end = NULL;

  if (*next == '"') {
    for (start = ++next; *next && (next[0] != '"' || next[1] == '"');)
      next += *next == '"' ? 2 : 1;
    end = next;
  }
  while (!ends_cell(*next, separator))
    next++;
  for (end = end ?: next; end > start && is_blank(end[-1]);)
    end--;

  *cell = (VolXyzCell){start, end - start};
  return next;
}

void vol_xyz_cut_row(const char *line, char separator, VolXyzRow *row) {
  row->count = 0;
  for (int column = 0; column < VOL_XYZ_COLUMNS; column++) {
    line = cut_cell(line, separator, &row->cells[column]);
    if (row->cells[column].length > 0)
      row->count = column + 1;
    if (*line++ == '\0')
      break;
  }
}

/* What a spreadsheet puts in a cell that it could not work out: #N/A, #DIV/0!, #NAME?. */
static bool is_failed_cell(const char *text) {
  size_t length = strspn(text + 1, G_CSET_A_2_Z "/0");

  return g_str_has_prefix(text, "#N/A") ||
         (length > 2 && (text[length + 1] == '!' || text[length + 1] == '?'));
}

bool vol_xyz_is_comment(const char *line) {
  while (is_blank(*line))
    line++;
  return (*line == '#' && !is_failed_cell(line)) || (line[0] == '/' && line[1] == '/');
}

/* Nearly every number is a sign, a few digits and a mark; strtod() would take most of the time. */
static bool parse_short(const VolXyzCell *cell, char mark, double *value) {
  static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const char *end = cell->text + cell->length;
  const char *first = cell->text + (*cell->text == '-');
  const char *point = NULL;
  uint64_t digits = 0;

  for (const char *next = first; next < end; next++)
    if (*next >= '0' && *next <= '9')
      digits = 10 * digits + (*next - '0');
    else if (*next == mark && !point)
      point = next;
    else
      return false;

  ptrdiff_t count = end - first - (point != NULL);

  if (count == 0 || count > EXACT_DIGITS)
    return false;
  *value = (first > cell->text ? -1.0 : 1.0) * (double)digits / powers[point ? end - point - 1 : 0];
  return true;
}

bool vol_xyz_get_number(const VolXyzRow *row, int column, char mark, double *value) {
  const VolXyzCell *cell = &row->cells[MIN(column, VOL_XYZ_COLUMNS - 1)];
  char text[LONGEST_NUMBER + 1];

  if (column >= row->count || cell->length == 0 || cell->length > LONGEST_NUMBER ||
      cell->text[cell->length - 1] == ',')
    return false;
  if (parse_short(cell, mark, value))
    return true;

  *(char *)mempcpy(text, cell->text, cell->length) = '\0';
  return vol_text_parse_number(text, mark, value);
}

int vol_xyz_count_decimals(const VolXyzCell *cell, char mark) {
  const char *point = memchr(cell->text, mark, cell->length);

  return point ? (int)(cell->text + cell->length - point - 1) : 0;
}

/* For each line that holds three numbers, more the fewer of its cells are anything else. */
static int score(char *const *lines, VolXyzDialect dialect, int *commas) {
  int total = 0;

  *commas = 0;
  for (char *const *line = lines; *line; line++) {
    VolXyzRow row;
    int numbers = 0;
    int others = 0;

    vol_xyz_cut_row(vol_xyz_is_comment(*line) ? "" : *line, dialect.separator, &row);
    for (int column = 0; column < row.count; column++) {
      bool is_number = vol_xyz_get_number(&row, column, dialect.mark, &(double){0});

      numbers += is_number;
      others += !is_number && row.cells[column].length > 0;
      *commas += is_number && memchr(row.cells[column].text, ',', row.cells[column].length);
    }
    total += numbers >= 3 ? 2 * VOL_XYZ_COLUMNS - others : 0;
  }
  return total;
}

/* Where every number reads both ways, as 1.234 does, the sign in it is taken as the decimal mark.
 */
VolXyzDialect vol_xyz_find_dialect(char *const *lines, VolXyzDialect given, bool *is_doubtful) {
  const char *separators = given.separator ? (char[]){given.separator, '\0'} : "\t;| ,";
  VolXyzDialect best = {*separators, '.'};
  int best_score = 0;

  *is_doubtful = false;
  for (const char *separator = separators; *separator; separator++) {
    int commas;
    int by_point = score(lines, (VolXyzDialect){*separator, given.mark ?: '.'}, &commas);
    int by_comma = score(lines, (VolXyzDialect){*separator, given.mark ?: ','}, &commas);
    bool takes_comma = by_comma > by_point || (by_comma == by_point && commas > 0);

    if (MAX(by_point, by_comma) > best_score) {
      best_score = MAX(by_point, by_comma);
      best = (VolXyzDialect){*separator, given.mark ?: takes_comma ? ',' : '.'};
      *is_doubtful = !given.mark && takes_comma && by_comma == by_point;
    }
  }
  return best;
}

char **vol_xyz_split_lines(const char *text, size_t length, bool is_whole) {
  g_autofree char *copy = g_strndup(text, length);
  g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
  char *next = copy + (g_str_has_prefix(copy, "\ufeff") ? 3 : 0);

  for (int count = 0; *next && count < SAMPLE_LINES; count++) {
    char *line = next;
    char *end = line + strcspn(line, "\r\n");

    if (!*end && !is_whole)
      break;
    next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    g_strv_builder_add(lines, line);
  }
  return g_strv_builder_end(lines);
}
