#include "cloud/cloud.h"
#include "core/base.h"
#include "io/las/las.h"

static const VolPort inputs[] = {
  {"inputs", VOL_KIND_POINTS | VOL_KIND_MESH, VOL_PORT_MANY,
   N_("The clouds; a mesh gives its vertices")},
  {0},
};

static VolAttributes get_attributes(void *data) {
  const VolVertices *vertices = vol_data_get_vertices(data);

  return (vertices->normals ? VOL_WITH_NORMALS : 0) | (vertices->colours ? VOL_WITH_COLOURS : 0);
}

static const VolSurvey *get_survey(void *data) {
  bool has_survey = vol_data_get_kind(data) == VOL_KIND_POINTS && vol_points_get_survey(data)->head;

  return has_survey ? vol_points_get_survey(data) : NULL;
}

static int get_point_format(const VolSurvey *survey) {
  return ((const VolLasHeader *)g_bytes_get_data(survey->head, NULL))->format;
}

static VolAttributes share_attributes(const VolCall *call) {
  VolAttributes all = VOL_WITH_NORMALS | VOL_WITH_COLOURS;
  VolAttributes some = 0;

  for (int i = 0; i < vol_call_count_inputs(call, NULL); i++) {
    all &= get_attributes(vol_call_get_nth_input(call, NULL, i));
    some |= get_attributes(vol_call_get_nth_input(call, NULL, i));
  }
  if (some & ~all & VOL_WITH_NORMALS)
    vol_job_warn(vol_call_get_job(call), _("Normals are left out: not every input has them"));
  if (some & ~all & VOL_WITH_COLOURS)
    vol_job_warn(vol_call_get_job(call), _("Colours are left out: not every input has them"));
  return all;
}

/* The first input's, if all have records of its kind. */
static const VolSurvey *share_survey(const VolCall *call) {
  const VolSurvey *first = get_survey(vol_call_get_input(call, NULL));
  bool are_alike = true;
  bool has_any = false;

  for (int i = 0; i < vol_call_count_inputs(call, NULL); i++) {
    const VolSurvey *survey = get_survey(vol_call_get_nth_input(call, NULL, i));

    has_any = has_any || survey;
    are_alike = are_alike && survey && survey->record_size == first->record_size &&
                get_point_format(survey) == get_point_format(first);
  }
  if (has_any && !are_alike)
    vol_job_warn(vol_call_get_job(call), _("Intensities, classes and the map projection are left "
                                           "out: the inputs are not all of one LAS point format"));
  return are_alike ? first : NULL;
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const VolSurvey *survey = share_survey(call);
  int64_t count = 0;

  for (int i = 0; i < vol_call_count_inputs(call, NULL); i++) {
    const VolVertices *vertices = vol_data_get_vertices(vol_call_get_nth_input(call, NULL, i));

    if (!vol_cloud_require(vertices, 1, error))
      return false;
    count += vertices->count;
  }

  g_autoptr(VolPoints) merged = vol_points_new_exact(count, share_attributes(call), job, error);

  if (!merged || (survey && !vol_points_add_survey(merged, survey, job, error)))
    return false;

  for (int64_t i = 0, next = 0; i < vol_call_count_inputs(call, NULL); i++) {
    void *input = vol_call_get_nth_input(call, NULL, (int)i);

    if (!vol_job_check(job, error))
      return false;
    for (int64_t point = 0; point < vol_data_get_vertices(input)->count; point++)
      vol_points_copy_one(merged, next++, input, point);
  }
  vol_points_get_vertices(merged)->space = vol_call_get_vertices(call)->space;
  vol_points_settle(merged);
  return vol_call_set_output(call, NULL, g_steal_pointer(&merged));
}

const VolOp vol_op_merge_points = {
  .name = "merge-points",
  .summary = N_("Join point clouds into one"),
  .description = N_("The points stay where they are, so align the clouds first, with icp. Normals, "
                    "colours and survey records are kept if every input has them."),
  .category = N_("Points"),
  .example = "vol merge-points scan.xyz other-scan.xyz -o both.csv",
  .inputs = inputs,
  .outputs = vol_cloud_outputs,
  .run = run,
};
