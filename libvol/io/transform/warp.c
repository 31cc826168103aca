/* After the first line come the steps, and then the word "end". A step is "affine" and three rows
 * of a matrix; or "warp" or "unwarp", the shape of its grid, three rows that place the grid, and a
 * line of three whole numbers for each node. */
#include "io/transform/warp.h"

#include "core/base.h"
#include "io/text-file.h"
#include "io/transform/affine.h"
#include "model/transform.h"

#include <vol/call.h>

#define SIGNATURE "# Volscope warp "

enum { VERSION = 1, LARGEST_FILE = 1 << 30, BLOCK = 1 << 16 };

static bool take_word(char **text, const char *word) {
  char *start = *text + strspn(*text, " \t\n");

  if (!g_str_has_prefix(start, word))
    return false;
  *text = start + strlen(word);
  return true;
}

static bool fail_at(const char *text, GError **error) {
  text += strspn(text, " \t\n");
  if (!*text)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The warp is cut short; copy or make it again"));

  g_autofree char *word = g_utf8_make_valid(text, (gssize)MIN(strcspn(text, " \t\n"), 20));

  return vol_fail(error, VOL_ERROR_FORMAT, _("The warp is damaged at '%s'; copy or make it again"),
                  word);
}

static bool take_int(char **text, int64_t low, int64_t high, int64_t *value, GError **error) {
  char *start = *text;

  *value = g_ascii_strtoll(start, text, 10);
  return (*text > start && *value >= low && *value <= high) || fail_at(start, error);
}

static bool take_affine(char **text, VolAffine *affine, GError **error) {
  for (int i = 0; i < 12; i++) {
    char *start = *text;

    affine->m[i / 4][i % 4] = g_ascii_strtod(start, text);
    if (*text == start)
      return fail_at(start, error);
  }
  return true;
}

static VolWarp *take_grid(char **text, VolJob *job, GError **error) {
  int64_t room = VOL_WARP_MOST_NODES;
  int64_t shape[3];
  VolAffine to_world;

  for (int axis = 0; axis < 3; axis++) {
    if (!take_int(text, 1, room, &shape[axis], error))
      return NULL;
    room /= shape[axis];
  }
  return take_affine(text, &to_world, error) ? vol_warp_new(shape, &to_world, job, error) : NULL;
}

static bool take_shifts(char **text, VolWarp *warp, VolJob *job, GError **error) {
  double least;

  for (int64_t i = 0; i < 3 * vol_warp_count_nodes(warp); i++) {
    int64_t shift;

    if (!take_int(text, -INT32_MAX, INT32_MAX, &shift, error))
      return false;
    warp->shifts[i / 3][i % 3] = (int32_t)shift;
  }
  return vol_warp_find_least_jacobian(warp, &least, job, error) &&
         (least > 0 ||
          vol_fail(error, VOL_ERROR_FORMAT, _("The warp folds, so it cannot be inverted")));
}

static bool take_step(char **text, VolTransformStep *step, VolJob *job, GError **error) {
  if (take_word(text, "affine"))
    return take_affine(text, &step->affine, error);

  step->undoes = take_word(text, "unwarp");
  if (!step->undoes && !take_word(text, "warp"))
    return fail_at(*text, error);
  step->warp = take_grid(text, job, error);
  return step->warp && take_shifts(text, step->warp, job, error);
}

static void clear_step(void *step) {
  g_clear_pointer(&((VolTransformStep *)step)->warp, vol_warp_unref);
}

static void *read_warp(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autofree char *whole = vol_text_file_load(path, LARGEST_FILE, job, error);
  g_autoptr(GArray) steps = g_array_new(false, true, sizeof(VolTransformStep));
  char *text = whole;

  if (!whole)
    return NULL;
  if (!take_word(&text, SIGNATURE) || g_ascii_strtoll(text, NULL, 10) != VERSION) {
    vol_fail(error, VOL_ERROR_FORMAT, _("A newer Volscope wrote this transform; update"));
    return NULL;
  }

  g_array_set_clear_func(steps, clear_step);
  for (text += strcspn(text, "\n"); !take_word(&text, "end");) {
    g_array_set_size(steps, steps->len + 1);
    if (!take_step(&text, &g_array_index(steps, VolTransformStep, steps->len - 1), job, error))
      return NULL;
  }
  return vol_transform_new((VolTransformStep *)steps->data, (int)steps->len, error);
}

static VolMatch probe_warp(const VolProbe *probe, const VolCall *call) {
  return g_strstr_len((const char *)probe->head, sizeof "\ufeff" SIGNATURE, SIGNATURE)
           ? VOL_MATCH_CERTAIN
           : VOL_MATCH_NO;
}

/* Several times quicker than printf, over millions of numbers. */
static void append_int(GString *text, int32_t value, char after) {
  char digits[16] = {[15] = after};
  int first = 15;

  for (int64_t rest = llabs(value); rest > 0 || first == 15; rest /= 10)
    digits[--first] = (char)('0' + rest % 10);
  if (value < 0)
    digits[--first] = '-';
  g_string_append_len(text, digits + first, 16 - first);
}

static bool write_warp(const VolTransformStep *step, GString *text, VolOutput *output, VolJob *job,
                       GError **error) {
  const VolWarp *warp = step->warp;

  g_string_append_printf(text, "%s %d %d %d\n", step->undoes ? "unwarp" : "warp",
                         (int)warp->shape[0], (int)warp->shape[1], (int)warp->shape[2]);
  vol_affine_text_append(text, &warp->to_world);

  for (int64_t node = 0; node < vol_warp_count_nodes(warp); node++) {
    for (int axis = 0; axis < 3; axis++)
      append_int(text, warp->shifts[node][axis], axis < 2 ? ' ' : '\n');
    if (text->len < BLOCK)
      continue;
    if (!vol_job_check(job, error) || !vol_output_write(output, text->str, text->len, error))
      return false;
    g_string_truncate(text, 0);
  }
  return true;
}

bool vol_warp_text_write(const VolTransform *transform, VolOutput *output, VolJob *job,
                         GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  int count;
  const VolTransformStep *steps = vol_transform_get_steps(transform, &count);

  g_string_printf(text, SIGNATURE "%d: world units, from moving to fixed; shifts in 1/%d cell\n",
                  VERSION, VOL_WARP_GRAIN);
  for (int i = 0; i < count; i++)
    if (!steps[i].warp)
      vol_affine_text_append(g_string_append(text, "affine\n"), &steps[i].affine);
    else if (!write_warp(&steps[i], text, output, job, error))
      return false;
  g_string_append(text, "end\n");
  return vol_output_write(output, text->str, text->len, error);
}

/* The format world-affine has the same extension, and hands its warps on for writing. */
const VolFormat vol_format_world_warp = {
  .name = "world-warp",
  .summary = N_("A chain of affine transforms and warps"),
  .extensions = ".txt",
  .kinds = VOL_KIND_TRANSFORM,
  .probe = probe_warp,
  .read = read_warp,
};
