#include "world/source.h"

#include "core/base.h"
#include "core/text.h"
#include "op/call.h"
#include "op/registry.h"
#include "world/box.h"
#include "world/pack.h"

void vol_source_free(void *data) {
  VolWorldSource *source = data;

  vol_world_file_unref(source->file);
  g_clear_pointer(&source->call, vol_call_free);
  g_free(source->name);
  g_free(source);
}

const VolGenerator *vol_generator_find(const char *name, GError **error) {
  VolSuggestion suggestion = {.typed = name};
  g_autoptr(GString) known = g_string_new(_("there are:"));

  for (int i = 0; vol_generator_get(i); i++) {
    if (g_str_equal(vol_generator_get(i)->name, name))
      return vol_generator_get(i);
    vol_suggestion_offer(&suggestion, vol_generator_get(i)->name);
    g_string_append_printf(known, "%s %s", i > 0 ? "," : "", vol_generator_get(i)->name);
  }

  g_autofree char *problem = g_strdup_printf(_("There is no generator '%s'"), name);

  vol_suggestion_fail(&suggestion, problem, "", known->str, error);
  return NULL;
}

static bool set_option(VolCall *call, const char *name, const char *value, GError **error) {
  g_autoptr(GString) known = g_string_new(NULL);

  if (vol_param_find(call->op->params, name))
    return vol_call_set(call, name, value, error);
  for (const VolParam *param = call->op->params; param->name; param++)
    g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", param->name);
  return vol_fail(error, VOL_ERROR_USAGE, _("The generator %s has no setting '%s'; it has: %s"),
                  call->op->name, name, known->len > 0 ? known->str : _("none"));
}

static bool prepare(VolWorldSource *source, const VolGenerator *generator, char **options,
                    VolJob *job, GError **error) {
  static const VolPort none[] = {{0}};

  source->op =
    (VolOp){.name = generator->name, .params = generator->params, .inputs = none, .outputs = none};
  source->call = vol_call_new(&source->op);
  for (char **option = options; option && *option; option += 2)
    if (!set_option(source->call, option[0], option[1], error))
      return false;

  source->call->job = job;
  bool ok = vol_call_check(source->call, error) &&
            (!generator->prepare || generator->prepare(source->call, &source->told, error));
  source->call->job = NULL;

  source->generator = ok ? generator : NULL;
  return ok;
}

bool vol_source_start(VolWorldSource *source, const VolWorldSettings *settings, VolJob *job,
                      GError **error) {
  const int64_t *size = settings->home.high;

  source->name = g_strdup(settings->generator);
  source->land = settings->home;
  for (int axis = 0; axis < 2 && settings->is_endless; axis++) {
    source->land.low[axis] = -VOL_WORLD_REACH;
    source->land.high[axis] = VOL_WORLD_REACH;
  }

  vol_palette_fill_building(source->palette);
  source->told = (VolLand){
    .seed = settings->seed,
    .size = {size[0], size[1], size[2]},
    .palette = source->palette,
    .water_table = -INFINITY,
    .spawn = {NAN, NAN, NAN},
  };

  const VolGenerator *generator = vol_generator_find(settings->generator, error);

  if (generator && settings->is_endless && !(generator->flags & VOL_GENERATOR_ENDLESS))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The world's setting '%s' is missing or out of range"), "endless");
  return generator && prepare(source, generator, settings->options, job, error);
}

static void clear_outside(const VolBlockBox *region, const VolBlockBox *inside, VolBlock *blocks) {
  int64_t at[3];

  for (at[2] = region->low[2]; at[2] < region->high[2]; at[2]++)
    for (at[1] = region->low[1]; at[1] < region->high[1]; at[1]++)
      for (at[0] = region->low[0]; at[0] < region->high[0]; at[0]++, blocks++)
        if (!vol_blocks_hold(inside, at))
          *blocks = (VolBlock){0};
}

static bool generate(const VolWorldSource *source, const VolBlockBox *region, VolBlock *blocks,
                     GError **error) {
  VolBlockBox inside = vol_blocks_intersect(region, &source->land);

  if (vol_blocks_are_none(&inside))
    return true;
  if (!source->generator)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The land beyond the stored regions needs the generator '%s'"), source->name);

  source->generator->fill(source->call, &source->told, region->low, blocks);
  if (vol_blocks_count(&inside) < VOL_REGION_BLOCKS)
    clear_outside(region, &inside, blocks);
  return true;
}

bool vol_source_load(void *data, const VolTile *into, GError **error) {
  const VolWorldSource *source = data;
  VolBlockBox region = vol_blocks_of_tile(into);
  g_autoptr(GBytes) packed = NULL;

  if (source->file && !vol_world_file_fetch(source->file, region.low, &packed, error))
    return false;
  if (packed)
    return vol_blocks_unpack(packed, into->data, VOL_REGION_BLOCKS, error);
  if (source->file && vol_blocks_overlap(&region, &source->home))
    return true;
  return generate(source, &region, into->data, error);
}
