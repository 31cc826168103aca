/* Contrasts, written as sums of the design's columns:
 *
 *   contrast = sum {"," sum}            sum = term {("+" | "-") term}
 *   term = factor {["*" | "/"] factor}  factor = name | number | "(" sum ")" | ("+" | "-") factor
 *
 * Every value is a vector: a weight for each column, and then a plain number. */
#include "core/base.h"
#include "core/text.h"
#include "fmri/design/design.h"

enum { LONGEST_CONTRAST = 1 << 16, DEEPEST = 64, MOST_ROWS = 256 };

#define OPERATORS "+-*/(),;"

typedef struct {
  const GPtrArray *names;
  int columns;
  const char *text;
  const char *next;
  int depth;
  GError **error;
} Parser;

static bool parse_sum(Parser *parser, double *value);

static char peek(Parser *parser) {
  while (g_ascii_isspace(*parser->next))
    parser->next++;
  return *parser->next;
}

static bool accept(Parser *parser, const char *signs) {
  bool is_there = peek(parser) != '\0' && strchr(signs, *parser->next);

  parser->next += is_there;
  return is_there;
}

static bool fail_syntax(const Parser *parser) {
  return vol_fail(parser->error, VOL_ERROR_USAGE,
                  _("The contrast '%s' goes wrong at character %d. Write it as 'a - b', or "
                    "'(a + b) / 2 - c'"),
                  parser->text, (int)g_utf8_pointer_to_offset(parser->text, parser->next) + 1);
}

static bool fail_name(const Parser *parser) {
  g_autofree char *name = g_strndup(parser->next, strcspn(parser->next, OPERATORS " "));
  g_autofree char *problem = g_strdup_printf(_("There is no condition or column '%s'"), name);
  g_autoptr(GString) hint = g_string_new(_("The design has:"));
  VolSuggestion suggestion = {name};

  for (int column = 0; column < parser->columns; column++) {
    vol_suggestion_offer(&suggestion, parser->names->pdata[column]);
    g_string_append_printf(hint, "%s %s", column ? "," : "", (char *)parser->names->pdata[column]);
  }
  return vol_suggestion_fail(&suggestion, problem, "", hint->str, parser->error);
}

/* The longest name that stands next, so names may hold spaces and hyphens; -1 if none does. Letter
 * case only settles a tie. */
static int match_name(const Parser *parser) {
  size_t best_score = 0;
  int best = -1;

  for (int column = 0; column < parser->columns; column++) {
    const char *name = parser->names->pdata[column];
    size_t length = strlen(name);
    size_t score = 2 * length + g_str_has_prefix(parser->next, name);

    if (g_ascii_strncasecmp(parser->next, name, length) == 0 && score > best_score &&
        strchr(OPERATORS " \t", parser->next[length])) {
      best_score = score;
      best = column;
    }
  }
  return best;
}

static void scale(const Parser *parser, double *value, double factor) {
  for (int i = 0; i <= parser->columns; i++)
    value[i] *= factor;
}

static bool is_plain(const Parser *parser, const double *value) {
  for (int column = 0; column < parser->columns; column++)
    if (value[column] != 0)
      return false;
  return true;
}

static bool parse_factor(Parser *parser, double *value) {
  char first = peek(parser);
  int column = match_name(parser);
  char *end = NULL;

  if (column >= 0) {
    value[column] = 1;
    parser->next += strlen(parser->names->pdata[column]);
    return true;
  }
  if (g_ascii_isdigit(first) || (first == '.' && g_ascii_isdigit(parser->next[1]))) {
    value[parser->columns] = g_ascii_strtod(parser->next, &end);
    parser->next = end;
    return true;
  }
  if (!strchr(OPERATORS, first))
    return fail_name(parser);
  if (parser->depth == DEEPEST || !accept(parser, "+-("))
    return fail_syntax(parser);

  parser->depth++;
  bool ok = first == '(' ? parse_sum(parser, value) && (accept(parser, ")") || fail_syntax(parser))
                         : parse_factor(parser, value);
  parser->depth--;

  scale(parser, value, first == '-' ? -1 : 1);
  return ok;
}

static bool parse_term(Parser *parser, double *value) {
  if (!parse_factor(parser, value))
    return false;

  while (!strchr("+-),;", peek(parser))) {
    g_autofree double *other = g_new0(double, parser->columns + 1);
    bool divides = peek(parser) == '/';

    accept(parser, "*/");
    if (!parse_factor(parser, other))
      return false;
    if (is_plain(parser, other)) {
      scale(parser, value, divides ? 1 / other[parser->columns] : other[parser->columns]);
    } else if (is_plain(parser, value) && !divides) {
      scale(parser, other, value[parser->columns]);
      memcpy(value, other, (parser->columns + 1) * sizeof *value);
    } else {
      return vol_fail(parser->error, VOL_ERROR_USAGE,
                      _("In the contrast '%s', names must be parted by +, - or a comma"),
                      parser->text);
    }
  }
  return true;
}

static bool parse_sum(Parser *parser, double *value) {
  if (!parse_term(parser, value))
    return false;

  while (peek(parser) == '+' || peek(parser) == '-') {
    g_autofree double *other = g_new0(double, parser->columns + 1);

    if (!parse_term(parser, other))
      return false;
    for (int i = 0; i <= parser->columns; i++)
      value[i] += other[i];
  }
  return true;
}

static bool parse_row(Parser *parser, GArray *weights) {
  g_autofree double *value = g_new0(double, parser->columns + 1);
  double total = 0;

  if (weights->len >= (guint)parser->columns * MOST_ROWS)
    return vol_fail(parser->error, VOL_ERROR_USAGE,
                    _("The contrast has too many rows: the limit is %d"), MOST_ROWS);
  if (!parse_sum(parser, value))
    return false;
  for (int column = 0; column < parser->columns; column++)
    total += fabs(value[column]);
  if (value[parser->columns] != 0 || total == 0 || !isfinite(total))
    return vol_fail(parser->error, VOL_ERROR_USAGE,
                    _("The contrast '%s' must be a weighted sum of conditions, by name, that does "
                      "not cancel out"),
                    parser->text);
  g_array_append_vals(weights, value, parser->columns);
  return true;
}

VolMatrix *vol_design_parse_contrast(const VolDesign *design, const char *text, GError **error) {
  g_autoptr(GString) plain = g_string_new_len(text, (gssize)strnlen(text, LONGEST_CONTRAST + 1));
  g_autoptr(GArray) weights = g_array_new(false, false, sizeof(double));

  if (plain->len > LONGEST_CONTRAST) {
    vol_fail(error, VOL_ERROR_USAGE, _("The contrast is too long: the limit is %d bytes"),
             LONGEST_CONTRAST);
    return NULL;
  }
  g_string_replace(plain, "−", "-", 0);

  Parser parser = {design->names, (int)design->names->len, plain->str, plain->str, 0, error};

  do {
    if (!parse_row(&parser, weights))
      return NULL;
  } while (accept(&parser, ",;"));
  if (peek(&parser) != '\0') {
    fail_syntax(&parser);
    return NULL;
  }

  VolMatrix *contrast = vol_matrix_new((int)weights->len / parser.columns, parser.columns);

  memcpy(contrast->values, weights->data, weights->len * sizeof(double));
  return contrast;
}
