/* Reads the model file that docs/methods/dcm.md describes: a statement on each line. */
#include "core/base.h"
#include "core/text.h"
#include "dcm/model.h"
#include "io/text-file.h"

enum { LARGEST_FILE = 1 << 18, LONGEST_LINE = 4000, MOST_MODELS = 1024 };

/* Word processors turn hyphens into dashes, and --> into one character. */
#define SHAFT "[-=–—−]+"
#define RIGHT "→⟶⇒➔➜"
#define LEFT "←⟵⇐"
#define BOTH "↔⟷⇔⇄⇆"
#define ARROW "(< ?" SHAFT " ?>|<>|< ?" SHAFT "|" SHAFT " ?>|[" RIGHT LEFT BOTH "])"

typedef struct {
  VolDcmFamily *family;
  const GPtrArray *columns;
  const GPtrArray *signals;
  VolDcmModel *shared;  /* the lines above the first model */
  VolDcmModel *current; /* the one that lines add to */
  bool has_version;
} Reader;

typedef struct {
  const char *pattern; /* with two groups, which `read` takes */
  bool (*read)(Reader *reader, const char *first, const char *second, GError **error);
} Statement;

static char *replace(const char *pattern, const char *text, const char *replacement) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);

  return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

/* Names may hold spaces and commas, so a list is parted only as far as it must be. */
static void split_list(const char *text, const GPtrArray *known, GPtrArray *names) {
  static const char *const separators[] = {" ?[,;] ?", " ?[+&] ?| and ", " "};
  g_autofree char *name = replace("^[ \"'“”‘’]+|[ \"'“”‘’]+$", text, "");

  for (size_t i = 0; i < G_N_ELEMENTS(separators) && vol_names_find(known, name) < 0; i++) {
    g_auto(GStrv) parts = g_regex_split_simple(separators[i], name, G_REGEX_CASELESS, 0);

    if (g_strv_length(parts) > 1) {
      for (char **part = parts; *part; part++)
        split_list(*part, known, names);
      return;
    }
  }
  if (*name)
    g_ptr_array_add(names, g_steal_pointer(&name));
}

/* The places among `known` of the names in a list, as an array of int. */
static GArray *look_up(const char *list, const GPtrArray *known, const char *problem,
                       GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GArray) places = g_array_new(false, false, sizeof(int));

  split_list(list, known, names);
  if (names->len == 0) {
    vol_fail(error, VOL_ERROR_USAGE, _("A name is missing"));
    return NULL;
  }
  for (guint i = 0; i < names->len; i++) {
    int place = vol_names_find(known, names->pdata[i]);

    if (place < 0) {
      vol_names_fail(known, problem, names->pdata[i], error);
      return NULL;
    }
    g_array_append_val(places, place);
  }
  return g_steal_pointer(&places);
}

static GArray *look_up_regions(const Reader *reader, const char *list, GError **error) {
  if (reader->family->regions->len > 0)
    return look_up(list, reader->family->regions, _("The model has no region"), error);
  vol_fail(error, VOL_ERROR_USAGE, _("List the regions before this line, as 'regions V1, V5'"));
  return NULL;
}

static bool check_new_name(const GPtrArray *names, const char *name, int most, GError **error) {
  if (vol_names_find(names, name) >= 0)
    return vol_fail(error, VOL_ERROR_USAGE, _("The name '%s' is already in use"), name);
  return (int)names->len < most ||
         vol_fail(error, VOL_ERROR_USAGE, _("'%s' is one too many: the limit is %d"), name, most);
}

static bool add_input(VolDcmFamily *family, const char *name, GArray *sources, GError **error) {
  if (!check_new_name(family->inputs, name, VOL_DCM_MOST_INPUTS, error))
    return false;
  family->sources[family->inputs->len] = g_array_ref(sources);
  g_ptr_array_add(family->inputs, g_strdup(name));
  return true;
}

/* The inputs so far, and then the signals, any of which becomes an input when it is first used. */
static GPtrArray *list_usable(const Reader *reader) {
  GPtrArray *names = g_ptr_array_new();

  g_ptr_array_extend(names, reader->family->inputs, NULL, NULL);
  for (guint i = 0; i < reader->signals->len; i++)
    if (vol_names_find(reader->family->inputs, reader->signals->pdata[i]) < 0)
      g_ptr_array_add(names, reader->signals->pdata[i]);
  return names;
}

static GArray *look_up_inputs(const Reader *reader, const char *list, GError **error) {
  g_autoptr(GPtrArray) usable = list_usable(reader);
  g_autoptr(GArray) places = look_up(list, usable, _("There is no input"), error);

  for (guint i = 0; places && i < places->len; i++) {
    const char *name = usable->pdata[g_array_index(places, int, i)];
    int signal = vol_names_find(reader->signals, name);
    g_autoptr(GArray) sources = g_array_append_val(g_array_new(false, false, sizeof(int)), signal);

    if (vol_names_find(reader->family->inputs, name) < 0 &&
        !add_input(reader->family, name, sources, error))
      return NULL;
    g_array_index(places, int, i) = vol_names_find(reader->family->inputs, name);
  }
  return g_steal_pointer(&places);
}

static bool read_version(Reader *reader, const char *word, const char *number, GError **error) {
  reader->has_version = g_str_equal(number, "1") || g_str_equal(number, "1.0");
  return reader->has_version ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("This is version %s of the model file, and only version 1 can be read"),
                  number);
}

static bool read_model(Reader *reader, const char *word, const char *name, GError **error) {
  g_autoptr(GPtrArray) names = vol_dcm_family_list_models(reader->family);

  if (!check_new_name(names, name, MOST_MODELS, error))
    return false;
  reader->current = vol_dcm_model_new(name, reader->shared);
  g_ptr_array_add(reader->family->models, reader->current);
  return true;
}

/* With no `name`, each region is called as its column is. */
static bool read_regions(Reader *reader, const char *name, const char *list, GError **error) {
  VolDcmFamily *family = reader->family;
  g_autoptr(GArray) columns = look_up(list, reader->columns, _("The series have no column"), error);

  if (!columns)
    return false;
  if (reader->current != reader->shared)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("List all the regions above the first 'model' line: only models of the same "
                      "data can be compared"));
  if (*name && columns->len > 1)
    return vol_fail(error, VOL_ERROR_USAGE, _("The region '%s' must be one column"), name);

  for (guint i = 0; i < columns->len; i++) {
    int column = g_array_index(columns, int, i);
    const char *called = *name ? name : reader->columns->pdata[column];

    if (!check_new_name(family->regions, called, VOL_DCM_MOST_REGIONS, error))
      return false;
    family->columns[family->regions->len] = column;
    g_ptr_array_add(family->regions, g_strdup(called));
  }
  return true;
}

static bool read_inputs(Reader *reader, const char *name, const char *list, GError **error) {
  g_autoptr(GArray) places =
    *name ? look_up(list, reader->signals, _("There is no condition or input column"), error)
          : look_up_inputs(reader, list, error);

  return places && (!*name || add_input(reader->family, name, places, error));
}

static void add_pairs(VolDcmModel *model, VolDcmTerm term, const GArray *from, const GArray *to) {
  for (guint i = 0; i < from->len; i++)
    for (guint j = 0; j < to->len; j++) {
      term.from = g_array_index(from, int, i);
      term.to = g_array_index(to, int, j);
      vol_dcm_model_add(model, term);
    }
}

/* Adds `term` for each link in lists of regions with arrows between them. Regions with no arrow
 * stand for their connections to themselves. */
static bool add_links(Reader *reader, VolDcmTerm term, const char *text, GError **error) {
  g_auto(GStrv) parts = g_regex_split_simple(ARROW, text, 0, 0);
  g_autoptr(GArray) left = look_up_regions(reader, parts[0] ?: "", error);

  if (!left)
    return false;
  for (guint i = 0; !parts[1] && i < left->len; i++) {
    term.from = term.to = g_array_index(left, int, i);
    vol_dcm_model_add(reader->current, term);
  }

  for (char **arrow = parts + 1; *arrow; arrow += 2) {
    GArray *right = look_up_regions(reader, arrow[1] ?: "", error);

    if (!right)
      return false;
    if (g_regex_match_simple("[>" RIGHT BOTH "]", *arrow, 0, 0))
      add_pairs(reader->current, term, left, right);
    if (g_regex_match_simple("[<" LEFT BOTH "]", *arrow, 0, 0))
      add_pairs(reader->current, term, right, left);
    g_array_unref(left);
    left = right;
  }
  return true;
}

static bool read_modulation(Reader *reader, const char *list, const char *links, GError **error) {
  g_autoptr(GArray) inputs = look_up_inputs(reader, list, error);
  bool ok = inputs != NULL;

  for (guint i = 0; ok && i < inputs->len; i++)
    ok = add_links(reader, (VolDcmTerm){VOL_DCM_MODULATION, g_array_index(inputs, int, i)}, links,
                   error);
  return ok;
}

static bool read_drive(Reader *reader, const char *list, const char *targets, GError **error) {
  g_autoptr(GArray) inputs = look_up_inputs(reader, list, error);
  g_autoptr(GArray) regions = inputs ? look_up_regions(reader, targets, error) : NULL;

  for (guint i = 0; regions && i < inputs->len; i++)
    for (guint j = 0; j < regions->len; j++)
      vol_dcm_model_add(reader->current, (VolDcmTerm){VOL_DCM_DRIVE, g_array_index(inputs, int, i),
                                                      .to = g_array_index(regions, int, j)});
  return regions != NULL;
}

/* An arrow from an input is a drive. */
static bool read_links(Reader *reader, const char *line, const char *start, GError **error) {
  g_autoptr(GPtrArray) usable = list_usable(reader);
  g_auto(GStrv) parts = g_regex_split_simple(ARROW, line, 0, 0);

  if (vol_names_find(reader->family->regions, start) < 0 && vol_names_find(usable, start) >= 0 &&
      g_strv_length(parts) == 3 && !g_regex_match_simple("[<" LEFT BOTH "]", parts[1], 0, 0))
    return read_drive(reader, start, parts[2], error);
  return add_links(reader, (VolDcmTerm){VOL_DCM_CONNECTION}, line, error);
}

static const Statement statements[] = {
  {"^(version)[ :=]*(\\S+)$", read_version},
  {"^(model)[ :=]+(.+?) ?:?$", read_model},
  {"^(.+?) modulates?\\b[ :]*(.*)$", read_modulation},
  {"^(.+?) drives?\\b[ :]*(.*)$", read_drive},
  {"^(?:connections?[ :]+)?((.*?) ?" ARROW ".*)$", read_links},
  {"^regions?[ :=]+(?:([^=]+?) ?= ?)?(.*)$", read_regions},
  {"^inputs?[ :=]+(?:([^=]+?) ?= ?)?(.*)$", read_inputs},
};

static bool fail_statement(const char *line, GError **error) {
  static const char *const keywords[] = {"regions", "input", "model", "drives", "modulates"};
  g_auto(GStrv) words = g_strsplit_set(line, " :", -1);

  for (char **word = words; *word; word++) {
    VolSuggestion suggestion = {*word};

    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
      vol_suggestion_offer(&suggestion, keywords[i]);
    if (suggestion.best && suggestion.distance > 0)
      return vol_fail(error, VOL_ERROR_USAGE, _("'%s' is not understood; did you mean %s?"), *word,
                      suggestion.best);
  }
  return vol_fail(error, VOL_ERROR_USAGE,
                  _("'%.80s' is not understood. A line is 'regions A, B', 'A -> B', 'INPUT drives "
                    "A', 'INPUT modulates A -> B', 'input NAME = X + Y' or 'model NAME'"),
                  line);
}

static bool read_line(Reader *reader, const char *typed, GError **error) {
  if (strlen(typed) > LONGEST_LINE)
    return vol_fail(error, VOL_ERROR_USAGE, _("The line is too long: the limit is %d bytes"),
                    LONGEST_LINE);

  g_autofree char *spaced = replace("\\s+", typed, " ");
  g_autofree char *line = replace("^ |[ ,;]*((#|(^| )(%|//)).*)?$", spaced, "");

  for (size_t i = 0; *line && i < G_N_ELEMENTS(statements); i++) {
    g_autoptr(GRegex) regex = g_regex_new(statements[i].pattern, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (g_regex_match(regex, line, 0, &match)) {
      g_auto(GStrv) groups = g_match_info_fetch_all(match);

      return statements[i].read(reader, groups[1], groups[2], error);
    }
    if (!reader->has_version)
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("A model file starts with the line 'version 1'. Put # before a title"));
  }
  return !*line || fail_statement(line, error);
}

static bool read_text(Reader *reader, const char *text, VolJob *job, GError **error) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  GPtrArray *models = reader->family->models;
  bool ok = true;

  for (int i = 0; lines[i]; i++)
    if (!read_line(reader, lines[i], error)) {
      g_prefix_error(error, _("line %d: "), i + 1);
      return false;
    }

  if (reader->family->regions->len == 0)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("There are no regions. List them, as 'regions V1, V5'"));
  if (models->len == 0)
    g_ptr_array_add(models, vol_dcm_model_new(reader->shared->name, reader->shared));
  for (guint i = 0; ok && i < models->len; i++)
    ok = vol_dcm_model_complete(models->pdata[i], reader->family, job, error);
  return ok;
}

VolDcmFamily *vol_dcm_family_load(const char *path, const GPtrArray *columns,
                                  const GPtrArray *signals, VolJob *job, GError **error) {
  g_autofree char *shown = g_filename_display_name(path);
  g_autofree char *stem = replace("^.*/|(?<=[^/])\\.[^./]*$", shown, "");
  g_autoptr(VolDcmFamily) family = vol_dcm_family_new();
  g_autoptr(VolDcmModel) shared = vol_dcm_model_new(stem, NULL);
  g_autofree char *text = vol_text_file_load(path, LARGEST_FILE, job, error);

  if (text && read_text(&(Reader){family, columns, signals, shared, shared}, text, job, error))
    return g_steal_pointer(&family);
  g_prefix_error(error, "%s: ", shown);
  return NULL;
}
