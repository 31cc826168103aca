#include "render/draw/headless.h"

#include "core/base.h"
#include "render/draw/gl.h"

#include <dlfcn.h>
#include <epoxy/egl.h>
#include <sys/resource.h>

enum { MOST_DEVICES = 32, ENOUGH_FOR_A_DRIVER = 1 << 30 };

/* What a thread draws with. */
typedef struct {
  EGLenum api;
  EGLDisplay display;
  EGLSurface draw;
  EGLSurface read;
  EGLContext context;
} Binding;

/* Displays are shared by the process, and so are never terminated. */
struct VolHeadless {
  EGLDisplay display;
  EGLContext context;
  Binding before;
};

static bool try_display(VolHeadless *headless, EGLenum platform, void *device) {
  static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION,
                                   4,
                                   EGL_CONTEXT_MINOR_VERSION,
                                   3,
                                   EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                   EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                   EGL_NONE};

  headless->display = eglGetPlatformDisplayEXT(platform, device, NULL);
  if (!headless->display || !eglInitialize(headless->display, NULL, NULL) ||
      !eglBindAPI(EGL_OPENGL_API))
    return false;

  headless->context = eglCreateContext(headless->display, EGL_NO_CONFIG_KHR, NULL, version);
  if (!headless->context)
    return false;
  if (eglMakeCurrent(headless->display, NULL, NULL, headless->context))
    return true;
  eglDestroyContext(headless->display, headless->context);
  return false;
}

static bool offers(const char *extension) {
  return epoxy_has_egl_extension(EGL_NO_DISPLAY, extension);
}

static bool try_devices(VolHeadless *headless, bool in_software) {
  EGLDeviceEXT devices[MOST_DEVICES];
  EGLint count = 0;

  if (offers("EGL_EXT_platform_device") &&
      (offers("EGL_EXT_device_base") || offers("EGL_EXT_device_enumeration")))
    eglQueryDevicesEXT(MOST_DEVICES, devices, &count);
  for (int i = 0; i < count; i++) {
    const char *extensions = eglQueryDeviceStringEXT(devices[i], EGL_EXTENSIONS) ?: "";

    if ((strstr(extensions, "EGL_MESA_device_software") != NULL) == in_software &&
        try_display(headless, EGL_PLATFORM_DEVICE_EXT, devices[i]))
      return true;
  }
  return false;
}

/* Epoxy aborts if it finds no library. */
static bool has_libraries(void) {
  return dlopen("libEGL.so.1", RTLD_LAZY) &&
         (dlopen("libOpenGL.so.0", RTLD_LAZY) || dlopen("libGL.so.1", RTLD_LAZY));
}

static bool find_driver(VolHeadless *headless) {
  bool allows_gpu = g_strcmp0(g_getenv("LIBGL_ALWAYS_SOFTWARE"), "1") != 0;

  if (!has_libraries())
    return false;

  headless->before =
    (Binding){eglQueryAPI(), eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW),
              eglGetCurrentSurface(EGL_READ), eglGetCurrentContext()};
  return (allows_gpu && try_devices(headless, false)) || try_devices(headless, true) ||
         (offers("EGL_MESA_platform_surfaceless") &&
          try_display(headless, EGL_PLATFORM_SURFACELESS_MESA, NULL));
}

static bool is_tight(int resource) {
  struct rlimit limit;

  return getrlimit(resource, &limit) == 0 && limit.rlim_cur < ENOUGH_FOR_A_DRIVER;
}

/* EGL does not tell a driver that is missing from one that had no room to load. */
static void explain_no_driver(GError **error) {
  if (is_tight(RLIMIT_AS) || is_tight(RLIMIT_DATA))
    vol_fail(error, VOL_ERROR_MEMORY,
             _("No OpenGL driver could be loaded within this process's limit on memory. Raise "
               "`ulimit -v` and `ulimit -d` to 1 GiB or more"));
  else
    vol_fail(error, VOL_ERROR_GPU,
             _("Drawing needs an OpenGL 4.3 driver with EGL, and none was found. Install your "
               "graphics card's, or Mesa's, which needs no card (on Debian: libegl1, libopengl0, "
               "libegl-mesa0 and libgl1-mesa-dri)"));
}

VolHeadless *vol_headless_new(int width, int height, GError **error) {
  g_autofree VolHeadless *headless = g_new0(VolHeadless, 1);
  GLuint framebuffer;

  if (!find_driver(headless)) {
    explain_no_driver(error);
    return NULL;
  }

  /* These go with the context. */
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                       vol_gl_texture_new(GL_RGBA8, GL_NEAREST, width, height, 0), 0);
  return g_steal_pointer(&headless);
}

void vol_headless_free(VolHeadless *headless) {
  const Binding *before = &headless->before;

  eglMakeCurrent(headless->display, NULL, NULL, NULL);
  eglDestroyContext(headless->display, headless->context);
  eglReleaseThread();
  if (before->context && eglBindAPI(before->api))
    eglMakeCurrent(before->display, before->draw, before->read, before->context);
  g_free(headless);
}
