/* What the canvases of one share group have in common. */
#include "core/base.h"
#include "core/machine.h"
#include "render/draw/pass.h"

#define GIB (UINT64_C(1) << 30)

static GLuint make_palette(void) {
  uint32_t colours[VOL_COLORMAP_NONE][256];
  GLuint texture = vol_gl_texture_new(GL_RGBA8, GL_LINEAR, 256, VOL_COLORMAP_NONE, 0);

  for (VolColormap map = 0; map < VOL_COLORMAP_NONE; map++)
    for (int i = 0; i < 256; i++)
      colours[map][i] = vol_colour_pack(vol_colormap_sample(map, i / 255.0));
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 256, VOL_COLORMAP_NONE, GL_RGBA, GL_UNSIGNED_INT_8_8_8_8,
                  colours);
  return texture;
}

/* Half of what is free, where the driver tells. Otherwise the GPU likely shares the main memory;
 * and so may one of Mesa's, which tells only of the little that is set aside for it. */
static uint64_t choose_budget(bool is_software) {
  bool is_nvidia = g_str_has_prefix((const char *)glGetString(GL_VENDOR), "NVIDIA");
  uint64_t shared = MIN(vol_machine_get_memory() / 8, 2 * GIB);
  GLint kibibytes = 0;

  if (is_software || !epoxy_has_gl_extension("GL_NVX_gpu_memory_info"))
    return shared;
  glGetIntegerv(GL_GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX, &kibibytes);
  return MAX((uint64_t)MAX(kibibytes, 0) * 512, is_nvidia ? 0 : shared);
}

VolRenderer *vol_renderer_new(VolWake wake, void *data, GError **error) {
  const char *name = (const char *)glGetString(GL_RENDERER);

  if (!epoxy_is_desktop_gl() || epoxy_gl_version() < 43) {
    vol_fail(error, VOL_ERROR_GPU,
             _("Drawing needs OpenGL 4.3, and %s gives only %s. Update the graphics driver, or set "
               "LIBGL_ALWAYS_SOFTWARE=1 to draw without it"),
             name, glGetString(GL_VERSION));
    return NULL;
  }

  bool is_software = strstr(name, "llvmpipe") != NULL;
  uint64_t budget = choose_budget(is_software);

  if (!vol_gl_check(error) || (budget < VOL_LEAST_BUDGET && !vol_gl_fail_for_memory(error)))
    return NULL;

  VolRenderer *renderer = g_new0(VolRenderer, 1);

  renderer->wake = wake;
  renderer->wake_data = data;
  renderer->is_software = is_software;
  renderer->budget = budget;
  renderer->programs = vol_gl_programs_new();
  renderer->palette = make_palette();
  renderer->stores = g_ptr_array_new();
  renderer->shapes = g_ptr_array_new();
  glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &renderer->texture_limit);
  vol_gl_hand_over();
  return renderer;
}

void vol_renderer_free(VolRenderer *renderer) {
  g_hash_table_unref(renderer->programs);
  vol_gl_texture_clear(&renderer->palette);
  g_ptr_array_unref(renderer->stores);
  g_ptr_array_unref(renderer->shapes);
  g_free(renderer);
}
