#include "render/draw/gl.h"

#include "core/base.h"

static const struct {
  const char *name;
  const char *text;
} shaders[] = {
#include "render/shaders.h"
};

/* The shaders use so many. */
enum { TEXTURE_UNITS = 30, IMAGE_UNITS = 2 };

/* Asking the driver would make it wait for its own thread. */
static _Thread_local GLuint current;

const char *vol_gl_find_text(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(shaders); i++)
    if (g_str_equal(shaders[i].name, name))
      return shaders[i].text;
  g_error("There is no shader %s", name);
}

static void delete_program(void *program) {
  glDeleteProgram(GPOINTER_TO_UINT(program));
}

GHashTable *vol_gl_programs_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, delete_program);
}

/* Returns whether it compiled; if not, `log` says why. */
static bool attach(GLuint program, const char *preamble, const char *name, char *log, int room) {
  GLuint shader = glCreateShader(g_str_has_suffix(name, ".vert")   ? GL_VERTEX_SHADER
                                 : g_str_has_suffix(name, ".frag") ? GL_FRAGMENT_SHADER
                                                                   : GL_COMPUTE_SHADER);
  GLint ok;

  glShaderSource(shader, 3, (const char *[]){preamble, "#line 1\n", vol_gl_find_text(name)}, NULL);
  glCompileShader(shader);
  glGetShaderiv(shader, GL_COMPILE_STATUS, &ok);
  glGetShaderInfoLog(shader, room, NULL, log);
  glAttachShader(program, shader);
  glDeleteShader(shader);
  return ok;
}

static GLuint build(const char *definitions, const char *files, GError **error) {
  g_auto(GStrv) names = g_strsplit(files, " ", -1);
  g_autoptr(GString) preamble = g_string_new("#version 430 core\n");
  GLuint program = glCreateProgram();
  char log[1024] = "";
  GLint ok = true;

  g_string_append(preamble, definitions);
  for (char **name = names; ok && *name; name++)
    if (g_str_has_suffix(*name, ".glsl"))
      g_string_append(preamble, vol_gl_find_text(*name));
    else
      ok = attach(program, preamble->str, *name, log, sizeof log);

  if (ok) {
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &ok);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
  }
  if (ok)
    return program;

  glDeleteProgram(program);
  return vol_fail(error, VOL_ERROR_GPU, _("The graphics driver (%s) refused a shader: %s"),
                  glGetString(GL_RENDERER), log);
}

GLuint vol_gl_use(GHashTable *programs, const char *definitions, const char *files,
                  GError **error) {
  g_autofree char *key = g_strconcat(definitions, files, NULL);
  GLuint program = GPOINTER_TO_UINT(g_hash_table_lookup(programs, key));

  if (!program) {
    program = build(definitions, files, error);
    g_hash_table_insert(programs, g_steal_pointer(&key), GUINT_TO_POINTER(program));
  }
  glUseProgram(program);
  current = program;
  return program;
}

static GLint locate(const char *name, int index) {
  char element[64];

  if (index > 0)
    g_snprintf(element, sizeof element, "%s[%d]", name, index);
  return glGetUniformLocation(current, index > 0 ? element : name);
}

/* Views share programs. Mesa passes over a uniform that is set to the value that another view left
 * in it, and this view's context then draws with its own older one. So each is cleared first. */
static const float unlikely[12] = {FLT_MIN};

void vol_gl_set_floats(const char *name, int index, const double *values, int count) {
  PFNGLUNIFORM1FVPROC setters[] = {glUniform1fv, glUniform2fv, glUniform3fv, glUniform4fv};
  GLint location = locate(name, index);
  float floats[4];

  for (int i = 0; i < count; i++)
    floats[i] = (float)CLAMP(values[i], -FLT_MAX, FLT_MAX);
  setters[count - 1](location, 1, unlikely);
  setters[count - 1](location, 1, floats);
}

void vol_gl_set_affine(const char *name, int index, const VolAffine *affine) {
  GLint location = locate(name, index);
  float rows[12];

  for (int i = 0; i < 12; i++)
    rows[i] = (float)affine->m[i / 4][i % 4];
  glUniformMatrix4x3fv(location, 1, GL_TRUE, unlikely);
  glUniformMatrix4x3fv(location, 1, GL_TRUE, rows);
}

GLuint vol_gl_texture_new(GLenum format, GLenum filter, int64_t width, int64_t height,
                          int64_t depth) {
  GLenum target = depth ? GL_TEXTURE_3D : GL_TEXTURE_2D;
  GLuint texture;

  glGenTextures(1, &texture);
  vol_gl_bind(0, target, texture);
  if (depth)
    glTexStorage3D(target, 1, format, (GLsizei)width, (GLsizei)height, (GLsizei)depth);
  else
    glTexStorage2D(target, 1, format, (GLsizei)width, (GLsizei)height);

  glTexParameteri(target, GL_TEXTURE_MIN_FILTER, (GLint)filter);
  glTexParameteri(target, GL_TEXTURE_MAG_FILTER, (GLint)filter);
  glTexParameteri(target, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  glTexParameteri(target, GL_TEXTURE_WRAP_R, GL_CLAMP_TO_EDGE);
  return texture;
}

void vol_gl_texture_clear(GLuint *texture) {
  glDeleteTextures(1, texture);
  *texture = 0;
}

void vol_gl_bind(int unit, GLenum target, GLuint texture) {
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(target, texture);
}

void vol_gl_hand_over(void) {
  for (int unit = TEXTURE_UNITS - 1; unit >= 0; unit--) {
    vol_gl_bind(unit, GL_TEXTURE_2D, 0);
    vol_gl_bind(unit, GL_TEXTURE_3D, 0);
  }
  for (int unit = 0; unit < IMAGE_UNITS; unit++)
    glBindImageTexture(unit, 0, 0, GL_FALSE, 0, GL_READ_ONLY, GL_R8);
  glBindBuffer(GL_ARRAY_BUFFER, 0);
  glBindVertexArray(0);
  glUseProgram(0);
  glFinish(); /* NVIDIA's driver crashes on a fence if the card is full */
}

/* A driver may keep a flag for each kind of error. Once memory has run out, others follow. */
static GLenum take_errors(void) {
  GLenum worst = GL_NO_ERROR;

  for (GLenum code; (code = glGetError()) != GL_NO_ERROR && code != worst;)
    worst = worst == GL_OUT_OF_MEMORY ? worst : code;
  return worst;
}

bool vol_gl_fail_for_memory(GError **error) {
  return vol_fail(error, VOL_ERROR_MEMORY,
                  _("The graphics card is out of memory. Close other programs, show fewer layers, "
                    "or give `vol render` a smaller --gpu-memory"));
}

bool vol_gl_check(GError **error) {
  GLenum code = take_errors();

  /* Every driver must support our framebuffers, so one is incomplete only if it got no storage. */
  if (code == GL_OUT_OF_MEMORY || code == GL_INVALID_FRAMEBUFFER_OPERATION)
    return vol_gl_fail_for_memory(error);
  return code == GL_NO_ERROR ||
         vol_fail(error, VOL_ERROR_GPU, _("The graphics driver reported the error %#x"), code);
}
