/* Runs a program over whole volumes, and tells of what its result's type could not hold. */
#include "arithmetic/machine.h"
#include "core/base.h"
#include "core/text.h"
#include "model/volume.h"
#include "op/engine.h"
#include "op/rows.h"

#include <stdatomic.h>

typedef struct {
  VolMachine machine;
  bool is_precise;
  atomic_int_fast64_t missing;
  atomic_int_fast64_t changed;
} Run;

static int measure_stack(const VolProgram *program) {
  int depth = 0;
  int deepest = 0;

  for (int i = 0; i < program->count; i++) {
    depth += 1 - program->instructions[i].operands;
    deepest = MAX(deepest, depth);
  }
  return deepest;
}

/* The machine then reads on past the end of each row of the inputs, into the next. */
static bool can_join_rows(const Run *run, const VolTile *in, const VolTile *out) {
  const VolProgram *program = run->machine.program;

  for (int i = 0; i < program->count; i++) {
    const VolInstruction *step = &program->instructions[i];

    if (step->code == VOL_CODE_WORLD || step->code == VOL_CODE_INDEX ||
        (step->code == VOL_CODE_INPUT && !vol_tile_can_join_rows(&in[step->which])))
      return false;
  }
  return vol_tile_can_join_rows(out);
}

static bool run_tile(const void *state, const VolTile *in, VolTile *out, GError **error) {
  Run *run = (Run *)state;
  VolTile to = can_join_rows(run, in, out) ? vol_tile_join_rows(out) : *out;
  VolLosses losses = run->is_precise ? vol_machine_run_precisely(&run->machine, in, &to)
                                     : VOL_DISPATCH(vol_machine_run)(&run->machine, in, &to);

  run->missing += losses.missing;
  run->changed += losses.changed;
  return true;
}

static bool report_losses(const Run *run, bool is_strict, VolJob *job, GError **error) {
  const VolHeader *output = run->machine.output;
  const char *type = vol_type_get_name(output->type);
  VolNumber changed = vol_format_int(run->changed);

  if (run->changed > 0 && output->content == VOL_CONTENT_LABEL)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("%s cannot hold the labels of %s voxels; choose a wider --type"), type,
                    changed.text);
  if (run->changed > 0 && is_strict)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("%s cannot hold the values of %s voxels; choose a wider --type"), type,
                    changed.text);
  if (run->changed > 0)
    vol_job_warn(job, _("Values outside the range of %s were clamped to it, in %s voxels"), type,
                 changed.text);
  if (run->missing > 0)
    vol_job_warn(job, _("%s has no NaN, so it became 0 in %s voxels"), type,
                 vol_format_int(run->missing).text);
  return true;
}

VolVolume *vol_program_run(const VolProgram *program, VolVolume *const *inputs, int count,
                           const VolHeader *output, bool is_strict, VolJob *job, GError **error) {
  Run run = {{program, inputs, output}, vol_program_needs_precision(program, inputs)};
  VolPlan plan = {
    .output = *output,
    .read_as = VOL_STORED,
    .scratch_fixed = (measure_stack(program) + 2) * VOL_RUN * sizeof(long double),
  };

  vol_type_get_limits(output->type, &run.machine.low, &run.machine.high);

  g_autoptr(VolVolume) result = vol_engine_map(inputs, count, &plan, run_tile, &run, job, error);

  return result && report_losses(&run, is_strict, job, error) ? g_steal_pointer(&result) : NULL;
}
