/* The picture of a 3D view, which is refined for as long as nothing changes: first at a resolution
 * that is quick to draw, then band by band in full, then with more rays for each pixel. */
#pragma once

#include "render/draw/pass.h"

typedef struct VolPicture VolPicture;

VolPicture *vol_picture_new(const VolRenderer *renderer);
void vol_picture_free(VolPicture *picture);

/* Works on it, and copies it into a framebuffer at a place that is counted from the bottom left. */
bool vol_picture_draw(VolPicture *picture, const VolPass *pass, GLuint framebuffer, int x, int y,
                      GError **error);
