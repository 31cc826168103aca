#include "core/base.h"
#include "core/job.h"
#include "measure/distribution.h"
#include "model/table.h"
#include "model/type.h"
#include "model/views.h"
#include "op/call.h"

enum { MOST_CHANNELS = 4 };

static const VolPort inputs[] = {
  {"input", .help = N_("The volume")},
  {"mask", .flags = VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   .help = N_("Measure only where this is not zero")},
  {0},
};
static const VolPort outputs[] = {{"output", VOL_KIND_RECORD, .help = N_("The statistics")}, {0}};

static bool measure_channels(VolVolume *colour, VolVolume *mask, int channels,
                             VolSummary *summaries, VolJob *job, GError **error) {
  g_autoptr(VolVolume) split = vol_view_channels(colour);
  int64_t frames = vol_volume_get_header(colour)->shape[3];
  g_autoptr(VolVolume) by_channel = vol_view_interleaved(split, frames);
  int64_t shape[4];

  memcpy(shape, vol_volume_get_header(colour)->shape, sizeof shape);
  for (int channel = 0; channel < channels; channel++) {
    g_autoptr(VolVolume) part =
      vol_view_box(by_channel, (int64_t[]){0, 0, 0, channel * frames}, shape);

    vol_job_set_phase(job, channel, channels);
    if (!vol_measure_summary(part, mask, &summaries[channel], job, error))
      return false;
  }
  return true;
}

static VolRecord *describe(const VolSummary *summaries, int channels) {
  static const char *const names[] = {"min", "max", "mean", "sd"};
  VolRecord *record = vol_record_new();

  vol_record_set_int(record, "count", summaries->count);
  vol_record_set_int(record, "nan_count", summaries->nan_count);
  for (size_t field = 0; field < G_N_ELEMENTS(names); field++) {
    double values[MOST_CHANNELS] = {0};

    for (int channel = 0; channel < channels; channel++) {
      const VolSummary *one = &summaries[channel];

      values[channel] = (double[]){one->min, one->max, one->mean, one->sd}[field];
    }
    if (channels == 1)
      vol_record_set_real(record, names[field], values[0]);
    else
      vol_record_set_reals(record, names[field], values, channels);
  }
  return record;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *volume = vol_call_get_input(call, NULL);
  VolVolume *mask = vol_call_get_input(call, "mask");
  VolType type = vol_volume_get_header(volume)->type;
  VolJob *job = vol_call_get_job(call);
  int channels = vol_type_is_colour(type) ? (int)vol_type_get_size(type) : 1;
  VolSummary summaries[MOST_CHANNELS] = {0};

  if (channels == 1 ? !vol_measure_summary(volume, mask, summaries, job, error)
                    : !measure_channels(volume, mask, channels, summaries, job, error))
    return false;
  if (summaries->count + summaries->nan_count == 0)
    vol_job_warn(job, _("The mask is empty"));
  return vol_call_set_output(call, NULL, describe(summaries, channels));
}

const VolOp vol_op_stats = {
  .name = "stats",
  .summary = N_("Count, range, mean and standard deviation of the values"),
  .description = N_("The figures cover all frames. NaN is counted apart, and left out of the rest. "
                    "The standard deviation is that of the population. A colour volume gets a "
                    "figure for each channel."),
  .category = N_("Measure"),
  .example = "vol stats t1.nii.gz --mask mask.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
