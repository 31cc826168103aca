/* Running operations and keeping their results, with failures held back. */
#include "io/output.h"
#include "model/data.h"
#include "study/study.h"

VolCall *vol_study_plan(VolStudy *study, const char *name, const VolInput *inputs,
                        const char *const *arguments) {
  const VolOp *op = study->error ? NULL : vol_op_find(name, &study->error);
  g_autoptr(VolCall) call = op ? vol_call_new(op) : NULL;

  for (const VolInput *input = inputs; !study->error && g_strcmp0(input->port, "") != 0; input++)
    if (input->data)
      vol_call_add_input(call, input->port, input->data, &study->error);
  for (const char *const *pair = arguments; !study->error && pair && *pair; pair += 2)
    if (pair[1])
      vol_call_set(call, pair[0], pair[1], &study->error);
  return study->error ? NULL : g_steal_pointer(&call);
}

VolCall *vol_study_run(VolStudy *study, VolCall *call) {
  g_autoptr(VolCall) owned = call;

  return !study->error && vol_call_run(call, study->job, &study->error) ? g_steal_pointer(&owned)
                                                                        : NULL;
}

void *vol_study_apply(VolStudy *study, const char *name, const VolInput *inputs,
                      const char *const *arguments) {
  g_autoptr(VolCall) call = vol_study_run(study, vol_study_plan(study, name, inputs, arguments));

  return vol_ref(vol_output_of(call, NULL));
}

void *vol_study_load(VolStudy *study, const char *path, VolKind kinds) {
  return path && !study->error ? vol_load(path, kinds, NULL, study->job, &study->error) : NULL;
}

char *vol_study_dup_path(VolStudy *study, const char *name) {
  g_autofree char *path = g_build_filename(vol_study_get_option(study, "output"), name, NULL);
  g_autofree char *folder = g_path_get_dirname(path);

  if (!study->error && g_mkdir_with_parents(folder, 0777) != 0) {
    vol_fail_errno(&study->error, _("Cannot make the folder"));
    g_prefix_error(&study->error, "%s: ", folder);
  }
  return study->error ? NULL : g_steal_pointer(&path);
}

/* The data then know their file, so that the history of what is made from them names it. */
void vol_study_save(VolStudy *study, void *data, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  g_autofree char *name = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  g_autofree char *path = vol_study_dup_path(study, name);

  if (path && vol_save(data, path, NULL, study->job, &study->error) && !vol_data_get_path(data))
    ((VolData *)data)->path = g_steal_pointer(&path);
}

void vol_study_write(VolStudy *study, const char *text, const char *name) {
  g_autofree char *path = vol_study_dup_path(study, name);

  if (path)
    vol_save_bytes(text, strlen(text), path, study->job, &study->error);
}

char *vol_make_label(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *ascii = g_str_to_ascii(valid, "C");
  GString *label = g_string_new(NULL);

  for (const char *letter = ascii; *letter; letter++) {
    bool starts_word = label->len > 0 && !g_ascii_isalnum(letter[-1]);

    if (g_ascii_isalnum(*letter))
      g_string_append_c(label, starts_word ? g_ascii_toupper(*letter) : *letter);
    else
      g_string_append(label, *letter == '-' ? "Minus" : *letter == '+' ? "Plus" : "");
  }
  return g_string_free(label, false);
}
