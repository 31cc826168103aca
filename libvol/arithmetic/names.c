#include "arithmetic/names.h"

#include "core/base.h"
#include "model/data.h"

enum { LETTERS = 26 };

static const struct {
  const char *name;
  VolInstruction meaning;
} built_in[] = {
  {"x", {VOL_CODE_WORLD, .which = 0}},       {"y", {VOL_CODE_WORLD, .which = 1}},
  {"z", {VOL_CODE_WORLD, .which = 2}},       {"i", {VOL_CODE_INDEX, .which = 0}},
  {"j", {VOL_CODE_INDEX, .which = 1}},       {"k", {VOL_CODE_INDEX, .which = 2}},
  {"t", {VOL_CODE_INDEX, .which = 3}},       {"pi", {VOL_CODE_NUMBER, .number = M_PI}},
  {"nan", {VOL_CODE_NUMBER, .number = NAN}}, {"inf", {VOL_CODE_NUMBER, .number = INFINITY}},
};

/* Whether the file is NAME with any extensions, in any folder. */
static bool is_called(const VolVolume *input, const char *name) {
  g_autofree char *file = g_path_get_basename(vol_data_get_path(input) ?: "");

  file[strcspn(file, ".")] = '\0';
  return g_str_equal(file, name);
}

/* Sets `found` to -1 if no input has the name. */
static bool find_input(const VolNames *names, const char *name, int *found, GError **error) {
  int letter = g_ascii_isalpha(name[0]) && !name[1] ? g_ascii_tolower(name[0]) - 'a' : INT_MAX;

  *found = !names->given && letter < names->count ? letter : -1;
  for (int i = 0; i < names->count; i++) {
    if (names->given ? !g_str_equal(names->given[i], name) : !is_called(names->inputs[i], name))
      continue;
    if (*found >= 0 && *found != i)
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("'%s' could be input %d or input %d; name them apart with --names"), name,
                      *found + 1, i + 1);
    *found = i;
  }
  return true;
}

static bool fail_unknown(const VolNames *names, const char *name, GError **error) {
  g_autoptr(GString) known = g_string_new(NULL);

  for (int i = 0; i < MIN(names->count, LETTERS); i++)
    g_string_append_printf(known, "%s%s", i > 0 ? ", " : "",
                           names->given ? names->given[i] : (char[]){(char)('a' + i), '\0'});
  return vol_fail(error, VOL_ERROR_USAGE,
                  _("nothing is called '%s'. The inputs are %s; --names gives them other names"),
                  name, known->str);
}

/* `m` is the mask, or else a last input that has no other use: so it is bound after the rest. */
static bool bind_name(VolInstruction *step, const char *name, const VolNames *names,
                      bool is_last_round, const bool *is_used, GError **error) {
  bool is_mask = g_str_equal(name, "m") || g_str_equal(name, "mask");
  bool is_last_free = !names->given && names->count > 1 && !is_used[names->count - 1];
  int input;

  if (!find_input(names, name, &input, error))
    return false;
  if (input < 0 && is_mask && is_last_round && (names->has_mask || is_last_free))
    input = names->count - !names->has_mask;
  if (input >= 0) {
    *step = (VolInstruction){VOL_CODE_INPUT, .which = input};
    return true;
  }

  for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
    if (g_ascii_strcasecmp(built_in[i].name, name) == 0) {
      *step = built_in[i].meaning;
      return true;
    }
  return (is_mask && !is_last_round) || fail_unknown(names, name, error);
}

bool vol_program_bind(VolProgram *program, const VolNames *names, bool *is_used, GError **error) {
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < program->count; i++) {
      VolInstruction *step = &program->instructions[i];
      g_autofree char *name = g_strndup(program->text + step->start, step->length);

      if (step->code == VOL_CODE_NAME && !bind_name(step, name, names, round == 1, is_used, error))
        return vol_program_point_at(program, step->start, error);
    }
    for (int i = 0; i < program->count; i++)
      if (program->instructions[i].code == VOL_CODE_INPUT)
        is_used[program->instructions[i].which] = true;
  }
  return true;
}
