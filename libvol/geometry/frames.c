/* select-frames and split. Where a time point has several channels, they stay together. */
#include "core/base.h"
#include "core/job.h"
#include "core/text.h"
#include "io/formats.h"
#include "io/output.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"

#include <vol/table.h>

#define PLACEHOLDER "{frame}"

enum { MOST_SELECTED = 1 << 24, LEAST_DIGITS = 4 };

typedef struct {
  const VolVolume *volume;
  const int64_t *frames;
} Selection;

static int64_t count_frames(const VolHeader *header) {
  return header->shape[3] / header->channels;
}

static bool copy_tile(const void *state, const VolTile *in, VolTile *out, GError **error) {
  const Selection *selection = state;
  int64_t channels = vol_volume_get_header(selection->volume)->channels;
  VolTile into = *out;

  into.origin[3] =
    selection->frames[out->origin[3] / channels] * channels + out->origin[3] % channels;
  return vol_volume_read(selection->volume, VOL_STORED, &into, error);
}

static VolVolume *take_frames(const VolVolume *volume, const int64_t *frames, int64_t count,
                              VolJob *job, GError **error) {
  VolPlan plan = {.output = *vol_volume_get_header(volume)};
  VolHeader *header = &plan.output;
  int64_t stride = count > 1 ? MAX(frames[1] - frames[0], 0) : 0;

  for (int64_t i = 2; i < count; i++)
    stride = frames[i] - frames[i - 1] == stride ? stride : 0;
  if (count > 1 && stride == 0 && header->time_step > 0)
    vol_job_warn(job, _("The frames do not rise in even steps, so the result has no time step"));

  header->time_step *= (double)stride;
  header->shape[3] = count * header->channels;
  if (count == 1)
    vol_header_set_frames(header, header->channels > 1 ? VOL_AXIS_CHANNEL : VOL_AXIS_NONE,
                          header->channels);
  return vol_engine_map(NULL, 0, &plan, copy_tile, &(Selection){volume, frames}, job, error);
}

static const VolParam select_params[] = {
  {.name = "frames",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_REQUIRED,
   .alias = "frame",
   .help = N_("Frames counted from 0, and inclusive ranges: 3 or 0,2,5-9 or 4-end or 0-end:2")},
  {0},
};

static bool read_number(const char **text, int64_t end, int64_t *number) {
  const char *start = *text + strspn(*text, " ");
  bool is_end = g_ascii_strncasecmp(start, "end", 3) == 0;
  size_t length = is_end ? 3 : strspn(start, G_CSET_DIGITS);

  *number = is_end ? end : g_ascii_strtoll(start, NULL, 10);
  *text = start + length + strspn(start + length, " ");
  return length > 0;
}

/* FIRST, FIRST-LAST or FIRST-LAST:STEP. */
static bool read_range(const char *text, int64_t end, int64_t range[3]) {
  bool ok = read_number(&text, end, &range[0]);

  range[1] = range[0];
  range[2] = 1;
  for (int i = 1; ok && i < 3 && *text == "-:"[i - 1]; i++) {
    text++;
    ok = read_number(&text, end, &range[i]);
  }
  return ok && *text == '\0' && range[2] > 0;
}

static bool add_range(GArray *frames, const char *text, int64_t end, GError **error) {
  int64_t range[3];

  if (!read_range(text, end, range))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("--frames takes frames and ranges, such as 0,2,5-9 or 4-end:2, not '%s'"),
                    text);
  if (MAX(range[0], range[1]) > end)
    return vol_fail(error, VOL_ERROR_FAILED, _("There is no frame %s: they run from 0 to %d"),
                    vol_format_int(MAX(range[0], range[1])).text, (int)end);

  int64_t steps = ABS(range[1] - range[0]) / range[2];

  if (frames->len + steps >= MOST_SELECTED)
    return vol_fail(error, VOL_ERROR_USAGE, _("--frames names too many: the limit is %d"),
                    MOST_SELECTED);
  for (int64_t n = 0; n <= steps; n++) {
    int64_t frame = range[0] + (range[1] < range[0] ? -n : n) * range[2];

    g_array_append_val(frames, frame);
  }
  return true;
}

static bool select_frames(VolCall *call, GError **error) {
  const char *text = vol_call_get_text(call, "frames");
  g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(int64_t));

  for (char **item = items; *item; item++)
    if (!add_range(frames, *item, count_frames(vol_call_get_header(call, NULL)) - 1, error))
      return false;
  return vol_call_set_output(call, NULL,
                             take_frames(vol_call_get_input(call, NULL), (int64_t *)frames->data,
                                         frames->len, vol_call_get_job(call), error));
}

const VolOp vol_op_select_frames = {
  .name = "select-frames",
  .summary = N_("Keep some of the frames, in any order"),
  .description = N_("One frame gives a 3D volume. Frames in even steps keep a true time step."),
  .category = N_("Geometry"),
  .example = "vol select-frames bold.nii.gz --frames 2-end -o steady.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = select_params,
  .run = select_frames,
};

static const VolParam split_params[] = {
  {.name = "into",
   .type = VOL_PARAM_PATH,
   .flags = VOL_PARAM_REQUIRED,
   .help = N_("The files' name, in which {frame} stands for 0000, 0001 and so on")},
  {0},
};

static const VolPort split_outputs[] = {
  {"output", VOL_KIND_TABLE, .help = N_("The files that were written")},
  {0},
};

static bool check_split(const VolCall *call, GError **error) {
  const char *pattern = vol_call_get_text(call, "into");

  if (!strstr(pattern, PLACEHOLDER))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("--into needs {frame} in it, as in 'bold-{frame}.nii.gz'"));
  return vol_format_for_writing(pattern, VOL_KIND_VOLUME, error) != NULL;
}

/* All numbers have one width, so that the names sort in order. */
static char *name_file(const char *pattern, int64_t frame, int64_t count) {
  int digits = MAX((int)strlen(vol_format_int(count - 1).text), LEAST_DIGITS);
  g_autofree char *number = g_strdup_printf("%0*d", digits, (int)frame);
  GString *name = g_string_new(pattern);

  g_string_replace(name, PLACEHOLDER, number, 0);
  return g_string_free(name, false);
}

static bool save_frame(VolVolume *volume, int64_t frame, const char *path, VolJob *job,
                       GError **error) {
  g_autoptr(VolVolume) part = vol_apply(vol_op_select_frames.name, volume,
                                        VOL_ARGS("frames", vol_format_int(frame).text), job, error);

  return part && vol_save(part, path, NULL, job, error);
}

static bool split(VolCall *call, GError **error) {
  int64_t count = count_frames(vol_call_get_header(call, NULL));
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolTable) table = vol_table_new(count);
  int64_t *frames = vol_table_add_ints(table, "frame");
  char **paths = vol_table_add_texts(table, "file");

  for (int64_t frame = 0; frame < count; frame++) {
    frames[frame] = frame;
    paths[frame] = name_file(vol_call_get_text(call, "into"), frame, count);
    if (!vol_output_check(paths[frame], job, error)) {
      g_prefix_error(error, "%s: ", paths[frame]);
      return false;
    }
  }

  for (int64_t frame = 0; frame < count; frame++) {
    vol_job_set_phase(job, (int)frame, (int)count);
    if (!save_frame(vol_call_get_input(call, NULL), frame, paths[frame], job, error))
      return false;
  }
  return vol_call_set_output(call, NULL, g_steal_pointer(&table));
}

const VolOp vol_op_split = {
  .name = "split",
  .summary = N_("Write each frame to a file of its own"),
  .category = N_("Geometry"),
  .example = "vol split bold.nii.gz --into 'bold-{frame}.nii.gz'",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = split_params,
  .outputs = split_outputs,
  .check = check_split,
  .run = split,
};
