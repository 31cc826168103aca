/* Descriptors. An operation is declared once; its command, help, form and tests follow from that.
 * These structs only ever grow at the end, and a zero field means the default. */
#pragma once

#include <vol/volume.h>

G_BEGIN_DECLS

typedef struct VolCall VolCall;

typedef enum {
  VOL_PARAM_REAL,
  VOL_PARAM_INT,
  VOL_PARAM_BOOL, /* --name and --no-name */
  VOL_PARAM_CHOICE,
  VOL_PARAM_TEXT,
  VOL_PARAM_PATH,
  VOL_PARAM_REALS, /* 1.5,2,3 */
  VOL_PARAM_INTS,  /* 4,5,6 or 800x600 */
} VolParamType;

typedef enum {
  VOL_PARAM_REQUIRED = 1 << 0,
  VOL_PARAM_POSITIVE = 1 << 1, /* above zero */
  VOL_PARAM_POINT = 1 << 2,    /* a place in the world, which the app fills from the crosshair */
  VOL_PARAM_READING = 1 << 3,  /* an option of a format that does nothing in writing */
  VOL_PARAM_WRITING = 1 << 4,  /* or nothing in reading */
  VOL_PARAM_JOINS = 1 << 5,    /* text that may be given again: semicolons part the values */
  /* For work on folders, which are not data: a path that is given by position, or with -o. */
  VOL_PARAM_INPUT = 1 << 6,
  VOL_PARAM_OUTPUT = 1 << 7,
} VolParamFlags;

/* The `unit` of a distance in the input's world units: mm for a scan. */
#define VOL_WORLD_UNITS "world"

typedef struct {
  const char *name; /* lower case, with hyphens */
  VolParamType type;
  VolParamFlags flags;
  const char *fallback; /* the default, as a user would type it; NULL leaves the value unset */
  const char *help;
  const char *unit;
  const char *choices; /* "first|second" */
  const char *alias;
  double min; /* the valid range, unless both are 0 */
  double max;
  double slider_min; /* the useful range, unless both are 0 */
  double slider_max;
  int min_length; /* of a list; 0 means 1 */
  int max_length; /* of a list; 0 means no limit */
} VolParam;

typedef enum {
  VOL_PORT_OPTIONAL = 1 << 0,
  VOL_PORT_NAMED = 1 << 1, /* an input given as --name FILE, not by position */
  VOL_PORT_MANY = 1 << 2,  /* takes all the remaining inputs, or a repeated --name */
} VolPortFlags;

/* An input or an output. Outputs after the first are saved with --name FILE; a record named
 * "report" is printed. */
typedef struct {
  const char *name;
  VolKind kinds; /* 0 means a volume */
  VolPortFlags flags;
  const char *help;
} VolPort;

/* What a kernel finds in the part of its halo that is outside the volume. */
typedef enum {
  VOL_EDGE_REPEAT, /* the nearest voxel */
  VOL_EDGE_ZERO,
  VOL_EDGE_NAN,
  VOL_EDGE_NONE, /* nothing: the kernel stays inside the volume, and often gets it with no copy */
} VolEdge;

/* How the engine is to feed a kernel. The host fills in the defaults. A kernel must give each voxel
 * the same bits however the volume is cut into tiles. */
typedef struct {
  VolHeader output; /* default: float32 intensities on the first input's grid */
  VolType read_as;  /* VOL_FLOAT32 (default), VOL_FLOAT64 or VOL_STORED, for every input */
  VolEdge edge;
  int64_t halo[3];          /* voxels that the kernel reads past its tile, along each axis */
  bool whole[4];            /* axes that tiles must span; the output may differ in length on them */
  int64_t preferred[3];     /* the tile shape that suits the kernel, or 0 */
  size_t scratch_per_voxel; /* scratch bytes for each voxel of a tile with its halo */
  size_t scratch_fixed;     /* and besides; the scratch is 64-byte aligned, and not cleared */
  size_t sum_size;          /* reductions: the bytes in a sum, which starts as zero */
  bool any_order;           /* reductions: merging is exact, so one sum a thread will do */
} VolPlan;

typedef enum {
  VOL_OP_EXPERIMENTAL = 1 << 0, /* may change between releases */
  /* These two add --mask. The operation sees NaN outside the mask; there, the result then takes
   * the input's values (KEEPS) or zero (CLEARS). */
  VOL_OP_MASK_KEEPS = 1 << 1,
  VOL_OP_MASK_CLEARS = 1 << 2,
  VOL_OP_TAKES_COLOUR = 1 << 3, /* otherwise an RGB volume arrives with a frame for each channel */
  VOL_OP_HEADER_ONLY = 1 << 4,  /* reads no voxels, so that none need be unpacked */
  VOL_OP_QUICK = 1 << 5,        /* about as quick as reading, so a preview need not be rough */
} VolOpFlags;

/* Give one of: `tile` (local); `accumulate`, `merge` and `finish` (reduction); `run` (global).
 * `in` holds a tile for each volume input in the order of the ports; an absent optional input has
 * no `data`, and an input with one frame serves every frame. */
typedef struct {
  const char *name;
  const char *summary; /* a phrase, with no full stop */
  const char *description;
  const char *category;
  const char *example; /* a whole command line, which the tests run */
  const char *citation;
  const char *alias;
  VolOpFlags flags;
  const VolParam *params; /* each list ends with {0} */
  const VolPort *inputs;  /* default: one volume, "input" */
  const VolPort *outputs; /* default: one volume, "output" */

  /* Checks the parameters against each other, before any input is read. */
  bool (*check)(const VolCall *call, GError **error);

  bool (*prepare)(VolCall *call, VolPlan *plan, GError **error);
  void (*tile)(const VolCall *call, const VolTile *in, VolTile *out);

  void (*accumulate)(const VolCall *call, const VolTile *in, void *sum);
  void (*merge)(const VolCall *call, void *total, const void *sum);
  bool (*finish)(VolCall *call, const void *total, GError **error);

  /* The bytes that `run` must hold at once. Leave it out if `run` streams. */
  uint64_t (*estimate)(const VolCall *call);
  bool (*run)(VolCall *call, GError **error);
} VolOp;

/* Registers the built-in operations and formats, then the plugins. Call it before anything else;
 * later calls do nothing. */
void vol_init(void);

/* In order of name; NULL past the last. Their `params`, `inputs` and `outputs` are never NULL. */
const VolOp *vol_op_get(int index);

/* Finds by name or alias. The error suggests a near name. */
const VolOp *vol_op_find(const char *name, GError **error);

G_END_DECLS
