#include "io/gifti/gifti.h"

#include "core/base.h"
#include "io/mesh/space.h"

static VolMatch probe_gifti(const VolProbe *probe, const VolCall *call) {
  const char *head = (const char *)probe->head;

  return head[strspn(head, "\ufeff \t\r\n")] == '<' && strstr(head, "<GIFTI") ? VOL_MATCH_CERTAIN
                                                                              : VOL_MATCH_NO;
}

const char *vol_gifti_name_space(VolSpace space) {
  static const char *const names[] = {"NIFTI_XFORM_UNKNOWN", "NIFTI_XFORM_SCANNER_ANAT",
                                      "NIFTI_XFORM_ALIGNED_ANAT", "NIFTI_XFORM_TALAIRACH",
                                      "NIFTI_XFORM_MNI_152"};

  return names[space <= VOL_SPACE_MNI ? space : VOL_SPACE_NONE];
}

const VolFormat vol_format_gifti = {
  .name = "gifti",
  .summary = N_("GIfTI brain surface"),
  .extensions = ".gii",
  .kinds = VOL_KIND_MESH,
  .params = vol_mesh_params,
  .probe = probe_gifti,
  .read = vol_gifti_read,
  .write = vol_gifti_write,
};
