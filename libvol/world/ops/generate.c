#include "core/base.h"
#include "op/registry.h"
#include "world/source.h"

static const VolParam params[] = {
  {.name = "preset",
   .type = VOL_PARAM_TEXT,
   .fallback = "island",
   .help = N_("The generator, such as island, caves or flat; `vol world-presets` lists them")},
  {.name = "seed",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .help = N_("The same seed gives the same world")},
  {.name = "size",
   .type = VOL_PARAM_INTS,
   .fallback = "256,256,128",
   .min = 1,
   .max = VOL_WORLD_REACH,
   .min_length = 3,
   .max_length = 3,
   .help = N_("Blocks along x, y and z, which is up")},
  {.name = "set",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_JOINS,
   .help = N_("A setting of the generator, as NAME=VALUE; it may be given again")},
  {0},
};

static const VolPort none[] = {{0}};
static const VolPort world_port[] = {{"output", .help = N_("The world")}, {0}};
static const VolPort table_port[] = {{"output", VOL_KIND_TABLE, .help = N_("The list")}, {0}};

static bool split_settings(const VolCall *call, GStrv *options, GError **error) {
  g_auto(GStrv) settings = g_strsplit(vol_call_get_text(call, "set") ?: "", ";", -1);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();

  for (char **setting = settings; *setting; setting++) {
    g_auto(GStrv) sides = g_strsplit(g_strstrip(*setting), "=", 2);

    if (!sides[0])
      continue;
    if (!sides[1] || !g_utf8_validate(*setting, -1, NULL))
      return vol_fail(error, VOL_ERROR_USAGE, _("--set takes NAME=VALUE, not '%s'"), *setting);
    g_strv_builder_add_many(words, g_strstrip(sides[0]), g_strstrip(sides[1]), NULL);
  }
  *options = g_strv_builder_end(words);
  return true;
}

static bool generate(VolCall *call, GError **error) {
  const double *sides = vol_call_get_list(call, "size", NULL);
  int64_t size[3] = {(int64_t)sides[0], (int64_t)sides[1], (int64_t)sides[2]};
  g_auto(GStrv) options = NULL;

  if (!split_settings(call, &options, error))
    return false;

  g_autoptr(VolWorld) world =
    vol_world_generate(vol_call_get_text(call, "preset"), vol_call_get_int(call, "seed"), size,
                       (const char *const *)options, vol_call_get_job(call), error);

  return world &&
         vol_call_set_output(call, NULL, vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL));
}

const VolOp vol_op_world_generate = {
  .name = "world-generate",
  .summary = N_("Make a world from a seed"),
  .description = N_("A world is accepted wherever a volume is, as its density: 128 and above is "
                    "solid. A .volworld stores all of --size; an endless generator fills the land "
                    "around that when it is visited."),
  .category = N_("World"),
  .example = "vol world-generate --preset flat --seed 7 --size 64,64,48 -o new.volworld",
  .params = params,
  .inputs = none,
  .outputs = world_port,
  .run = generate,
};

static int count_settings(const VolGenerator *generator) {
  int count = 0;

  while (generator->params[count].name)
    count++;
  return count;
}

/* A row for each generator, followed by one for each of its settings. */
static bool list(VolCall *call, GError **error) {
  int64_t row = 0;

  for (int i = 0; vol_generator_get(i); i++)
    row += 1 + count_settings(vol_generator_get(i));

  VolTable *table = vol_table_new(row);
  char **presets = vol_table_add_texts(table, "preset");
  char **settings = vol_table_add_texts(table, "setting");
  char **defaults = vol_table_add_texts(table, "default");
  char **meanings = vol_table_add_texts(table, "meaning");

  row = 0;
  for (int i = 0; vol_generator_get(i); i++) {
    const VolGenerator *generator = vol_generator_get(i);

    presets[row] = g_strdup(generator->name);
    meanings[row++] = g_strdup(vol_translate(generator->summary));
    for (const VolParam *param = generator->params; param->name; param++, row++) {
      presets[row] = g_strdup(generator->name);
      settings[row] = g_strdup(param->name);
      defaults[row] = g_strdup(param->fallback);
      meanings[row] = g_strdup(vol_translate(param->help));
    }
  }
  return vol_call_set_output(call, NULL, table);
}

const VolOp vol_op_world_presets = {
  .name = "world-presets",
  .summary = N_("List the generators of worlds, and their settings"),
  .category = N_("World"),
  .example = "vol world-presets",
  .inputs = none,
  .outputs = table_port,
  .run = list,
};
