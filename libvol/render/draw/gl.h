/* Small helpers over OpenGL. */
#pragma once

#include <epoxy/gl.h>
#include <vol/affine.h>

/* Of a file in shaders/. */
const char *vol_gl_find_text(const char *name);

/* Compiled programs, by their definitions and files. */
GHashTable *vol_gl_programs_new(void);

/* Compiles a program from shaders/ on first use, and makes it current. `files` has spaces between:
 * each *.glsl is put before all the later stages. 0 on failure. */
GLuint vol_gl_use(GHashTable *programs, const char *definitions, const char *files, GError **error);

/* These set a uniform of the current program: an element of an array, or with an `index` of -1 a
 * plain one. One that the compiler has dropped is passed over. */
void vol_gl_set_floats(const char *name, int index, const double *values, int count);
void vol_gl_set_affine(const char *name, int index, const VolAffine *affine);

#define VOL_GL_SET_AT(name, index, ...)                                                            \
  vol_gl_set_floats(name, index, (double[]){__VA_ARGS__},                                          \
                    sizeof((double[]){__VA_ARGS__}) / sizeof(double))
#define VOL_GL_SET(name, ...) VOL_GL_SET_AT(name, -1, __VA_ARGS__)

/* A texture with no content yet, bound to unit 0. It is 2D if `depth` is 0. */
GLuint vol_gl_texture_new(GLenum format, GLenum filter, int64_t width, int64_t height,
                          int64_t depth);
void vol_gl_texture_clear(GLuint *texture);

void vol_gl_bind(int unit, GLenum target, GLuint texture);

/* Ends a context's turn: finishes its work, and leaves no texture, buffer or program bound. Another
 * is sure to see changes to shared objects only once they are complete and bound anew (OpenGL 4.3,
 * section 5.3), and a deleted one keeps its memory while any context has it bound. */
void vol_gl_hand_over(void);

/* Fails if any call has failed since the last check; with VOL_ERROR_MEMORY if one found no room. */
bool vol_gl_check(GError **error);
bool vol_gl_fail_for_memory(GError **error);
