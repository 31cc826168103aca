#include "widgets/wording.h"

#include "core/base.h"
#include "model/header.h"
#include "world/snapshot.h"

static void append_word(GString *title, const char *word) {
  bool is_initials = !strpbrk(word, "aeiouy") || g_str_equal(word, "y");

  if (g_str_equal(word, "nan"))
    g_string_append(title, "NaN");
  else
    for (const char *letter = word; *letter; letter++)
      g_string_append_c(title, is_initials || title->len == 0 ? g_ascii_toupper(*letter) : *letter);
}

char *volscope_dup_title(const char *name) {
  g_auto(GStrv) words = g_strsplit_set(name, "-_", -1);
  GString *title = g_string_new(NULL);

  for (char **word = words; *word; word++) {
    if (word != words)
      g_string_append_c(title, ' ');
    append_word(title, *word);
  }
  return g_string_free(title, false);
}

static gboolean quote(const GMatchInfo *match, GString *text, void *data) {
  g_autofree char *code = g_match_info_fetch(match, 1);
  g_autofree char *option = g_match_info_fetch(match, 2);
  g_autofree char *title = *code ? NULL : volscope_dup_title(option);

  g_string_append_printf(text, _("“%s”"), title ?: code);
  return false;
}

char *volscope_dup_prose(const char *text) {
  g_autoptr(GRegex) pattern = g_regex_new("`([^`]+)`|(?<![^ (])--([a-z][a-z0-9-]*)", 0, 0, NULL);
  g_autofree char *valid = g_utf8_make_valid(text, -1);

  return g_regex_replace_eval(pattern, valid, -1, 0, 0, quote, NULL, NULL);
}

char *volscope_dup_explanation(const GError *error) {
  char *text = volscope_dup_prose(error->message);

  if (*text && text[strcspn(text, " ./_:")] == ' ')
    text[0] = g_ascii_toupper(text[0]);
  return text;
}

char *volscope_dup_shape(const VolHeader *header, const char *times) {
  GString *text = g_string_new(NULL);

  for (int axis = 0; axis < (header->shape[3] > 1 ? 4 : 3); axis++)
    g_string_append_printf(text, "%s%" PRId64, axis ? times : "", header->shape[axis]);
  return g_string_free(text, false);
}

const char *volscope_suggest_extension(void *data) {
  VolKind kind = vol_data_get_kind(data);

  if (kind != VOL_KIND_VOLUME)
    return kind == VOL_KIND_IMAGE                     ? ".png"
           : kind & (VOL_KIND_MESH | VOL_KIND_POINTS) ? ".ply"
                                                      : ".txt";
  if (vol_volume_peek_world(data))
    return VOLSCOPE_WORLD_EXTENSION;
  return vol_volume_get_header(data)->space == VOL_SPACE_SURVEY ? ".h5" : ".nii.gz";
}

char *volscope_dup_points(const VolScene *scene, const double *points, int count) {
  double step = vol_scene_find_spacing(scene) / 100;
  GString *text = g_string_new(NULL);

  for (int i = 0; i < 3 * count; i++)
    g_string_append_printf(text, "%s%s", i ? "," : "", vol_format_to_step(points[i], step).text);
  return g_string_free(text, false);
}
