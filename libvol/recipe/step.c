/* The parts of a recipe: its steps, and their lists of words. */
#include "core/base.h"
#include "core/text.h"
#include "op/call.h"
#include "op/registry.h"
#include "recipe/recipe.h"

VolCall *vol_step_make_call(const VolStep *step, GError **error) {
  g_autoptr(VolCall) call = vol_call_new(step->op);

  for (const char *const *pair = vol_strings(step->params); *pair; pair += 2)
    if (!vol_call_set(call, pair[0], pair[1], error))
      return NULL;
  return vol_call_check(call, error) ? g_steal_pointer(&call) : NULL;
}

const VolPort *vol_step_find_input(const VolStep *step, guint position) {
  for (const VolPort *port = step->op->inputs; port->name; port++)
    if (!(port->flags & VOL_PORT_NAMED) && ((port->flags & VOL_PORT_MANY) || position-- == 0))
      return port;
  return NULL;
}

const VolPort *vol_step_find_result(const VolStep *step) {
  const VolPort *ports = step->op->outputs;

  return step->result->len > 0 ? vol_port_find(ports, vol_strings(step->result)[1]) : ports;
}

bool vol_step_is_read(const VolStep *step) {
  return g_str_equal(step->op->name, "read");
}

bool vol_step_lacks_file(const VolStep *step) {
  const VolParam *folder = vol_param_find_flagged(step->op->params, VOL_PARAM_INPUT);

  if (folder)
    return !vol_pairs_find(step->params, folder->name);
  return step->inputs->len == 0 && vol_step_find_input(step, 0);
}

bool vol_step_blame(const VolStep *step, GError **error) {
  if (step->line > 0)
    g_prefix_error(error, _("line %d of the recipe: "), step->line);
  return false;
}

static void spell_option(GPtrArray *words, const VolParam *param, const char *value,
                         VolRenamer rename, const void *data) {
  if (param->type == VOL_PARAM_BOOL) {
    VolValue parsed = {0};
    bool is_on = vol_value_parse(&parsed, param, value, NULL) && parsed.integer;

    g_ptr_array_add(words, g_strconcat(is_on ? "--" : "--no-", param->name, NULL));
    vol_value_clear(&parsed);
    return;
  }

  g_ptr_array_add(words, g_strconcat("--", param->name, NULL));
  g_ptr_array_add(words, param->type == VOL_PARAM_PATH ? rename(value, data) : g_strdup(value));
}

GPtrArray *vol_step_spell(const VolStep *step, VolRenamer rename, const void *data) {
  GPtrArray *words = g_ptr_array_new_null_terminated(8, g_free, true);

  g_ptr_array_add(words, g_strdup(step->op->name));
  for (char **name = (char **)step->inputs->pdata; *name; name++)
    g_ptr_array_add(words, rename(*name, data));
  for (char **pair = (char **)step->named_inputs->pdata; *pair; pair += 2) {
    g_ptr_array_add(words, g_strconcat("--", pair[0], NULL));
    g_ptr_array_add(words, rename(pair[1], data));
  }
  for (char **pair = (char **)step->params->pdata; *pair; pair += 2)
    spell_option(words, vol_param_find(step->op->params, pair[0]), pair[1], rename, data);
  for (char **pair = (char **)step->file_options->pdata; *pair; pair += 2)
    spell_option(words, vol_registry_find_format_option(pair[0]), pair[1], rename, data);
  if (step->result->len > 0)
    g_ptr_array_add(words, g_strconcat("--result=", step->result->pdata[1], NULL));
  return words;
}

const char *vol_pairs_find(const GPtrArray *pairs, const char *name) {
  for (guint i = pairs->len; i > 0; i -= 2)
    if (g_str_equal(pairs->pdata[i - 2], name))
      return pairs->pdata[i - 1];
  return NULL;
}

void vol_pairs_add(GPtrArray *pairs, const char *name, const char *value) {
  g_ptr_array_add(pairs, g_strdup(name));
  g_ptr_array_add(pairs, g_strdup(value));
}

VolArguments vol_arguments_make(void) {
  return (VolArguments){vol_strings_new(), vol_strings_new()};
}

void vol_arguments_clear(VolArguments *arguments) {
  g_clear_pointer(&arguments->files, g_ptr_array_unref);
  g_clear_pointer(&arguments->options, g_ptr_array_unref);
}

void vol_arguments_spell(const VolArguments *arguments, GString *line) {
  for (const char *const *path = vol_strings(arguments->files); *path; path++)
    vol_append_word(line, *path);

  for (const char *const *pair = vol_strings(arguments->options); *pair; pair += 2) {
    bool is_apart = g_str_equal(pair[0], "o") && pair[1][0] != '-';
    g_autofree char *word =
      is_apart ? g_strdup(pair[1]) : g_strdup_printf("--%s=%s", pair[0], pair[1]);

    g_string_append(line, is_apart ? " -o" : "");
    vol_append_word(line, word);
  }
}
