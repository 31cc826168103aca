/* The stack machine that runs a program on a tile. */
#pragma once

#include "arithmetic/program.h"

/* Voxels in a run: enough to hide the cost of a step, and few enough to stay in the first cache. */
enum { VOL_RUN = 256 };

typedef struct {
  const VolProgram *program;
  VolVolume *const *inputs;
  const VolHeader *output;
  long double low; /* the limits of the output's type */
  long double high;
} VolMachine;

/* Values that the output's type could not hold. */
typedef struct {
  int64_t missing;
  int64_t changed;
} VolLosses;

/* `in` holds stored voxels, and the scratch a run for each place of the stack and two more. The
 * first works in double. The second is slower, and exact for 64-bit integers. */
VOL_KERNEL_DECLARE(VolLosses, vol_machine_run,
                   (const VolMachine *machine, const VolTile *in, const VolTile *out));
VolLosses vol_machine_run_precisely(const VolMachine *machine, const VolTile *in,
                                    const VolTile *out);
