#include "render/draw/target.h"

#include "core/base.h"

bool vol_target_provide(VolTarget *target, const int size[2], bool is_for_surfaces,
                        GError **error) {
  if (target->size[0] == size[0] && target->size[1] == size[1])
    return true;

  vol_target_clear(target);
  memcpy(target->size, size, sizeof target->size);
  target->colours = vol_gl_texture_new(GL_RGBA8, GL_NEAREST, size[0], size[1], 0);
  if (is_for_surfaces)
    target->depths = vol_gl_texture_new(GL_DEPTH_COMPONENT32F, GL_NEAREST, size[0], size[1], 0);
  else
    target->mean = vol_gl_texture_new(GL_RGBA16F, GL_NEAREST, size[0], size[1], 0);

  glGenFramebuffers(1, &target->framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
  glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target->colours, 0);
  glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, target->depths, 0);
  if (vol_gl_check(error))
    return true;
  vol_target_clear(target);
  return false;
}

void vol_target_clear(VolTarget *target) {
  glDeleteFramebuffers(1, &target->framebuffer);
  vol_gl_texture_clear(&target->colours);
  vol_gl_texture_clear(&target->depths);
  vol_gl_texture_clear(&target->mean);
  *target = (VolTarget){0};
}
