#include "fmri/checks.h"

#include "core/base.h"
#include "core/file.h"
#include "core/text.h"
#include "model/data.h"

bool vol_blame_origin(const void *data, GError **error) {
  const char *origin = vol_data_get_origin(data);

  return origin && vol_file_blame(origin, error);
}

bool vol_require_one_frame(const VolVolume *volume, GError **error) {
  int frames = (int)vol_volume_get_header(volume)->shape[3];

  if (frames == 1)
    return true;
  vol_fail(error, VOL_ERROR_FAILED,
           _("It has %d frames, where one is needed. Pick one with `vol select-frames`"), frames);
  return vol_blame_origin(volume, error);
}

bool vol_require_frames(int64_t frames, GError **error) {
  return frames <= VOL_MOST_FRAMES ||
         vol_fail(error, VOL_ERROR_FAILED, _("The series are too long: the limit is %d frames"),
                  VOL_MOST_FRAMES);
}

bool vol_require_series(const VolVolume *volume, GError **error) {
  int64_t frames = vol_volume_get_header(volume)->shape[3];
  bool ok = frames > 1 ? vol_require_frames(frames, error)
                       : vol_fail(error, VOL_ERROR_FAILED,
                                  _("It has one frame, where a series in time is needed"));

  return ok || vol_blame_origin(volume, error);
}

bool vol_require_seconds(double tr, GError **error) {
  enum { LONGEST_TR = 100 };

  return tr <= LONGEST_TR ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("A TR of %s s is too long: it may be in milliseconds. Give --tr in seconds"),
                  vol_format_rounded(tr).text);
}
