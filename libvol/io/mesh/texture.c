#include "io/mesh/texture.h"

#include "core/base.h"
#include "core/memory.h"
#include "io/mesh/companion.h"

#include <png.h>
#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

/* Each scan of a progressive JPEG goes over the whole picture. Encoders write about ten. */
enum { MOST_TEXTURES = 1 << 13, MOST_SCANS = 100 };

typedef struct {
  struct jpeg_decompress_struct info;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  jmp_buf escape;
  VolTexture *texture;
  GError **error;
} Jpeg;

VolTextureStore vol_texture_store_make(VolJob *job) {
  return (VolTextureStore){
    job, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)vol_texture_unref)};
}

void vol_texture_store_clear(VolTextureStore *store) {
  g_clear_pointer(&store->named, g_hash_table_unref);
}

static bool admit(VolTextureStore *store, uint64_t bytes, GError **error) {
  if (++store->count > MOST_TEXTURES)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file names more than %d textures, which is the limit"), MOST_TEXTURES);
  store->bytes += bytes;
  return vol_job_check(store->job, error) && vol_memory_require(store->job, store->bytes, error);
}

static VolTexture *make_texture(VolTextureStore *store, uint64_t width, uint64_t height,
                                GError **error) {
  store->bytes += MAX(width, height) <= VOL_LONGEST_TEXTURE ? width * height * 4 : 0;
  return vol_memory_require(store->job, store->bytes, error)
           ? vol_texture_new((int64_t)width, (int64_t)height, store->job, error)
           : NULL;
}

const char *vol_texture_find_type(GBytes *file) {
  size_t length;
  const uint8_t *bytes = g_bytes_get_data(file, &length);

  if (length >= 8 && png_sig_cmp(bytes, 0, 8) == 0)
    return "image/png";
  return length >= 3 && memcmp(bytes, "\xff\xd8\xff", 3) == 0 ? "image/jpeg" : NULL;
}

static bool fail_damaged(const char *cause, GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("The texture is cut short or damaged: %s"), cause);
}

static VolTexture *decode_png(VolTextureStore *store, GBytes *file, GError **error) {
  png_image image = {.version = PNG_IMAGE_VERSION};

  if (!png_image_begin_read_from_memory(&image, g_bytes_get_data(file, NULL),
                                        g_bytes_get_size(file))) {
    fail_damaged(image.message, error);
    return NULL;
  }

  g_autoptr(VolTexture) texture = make_texture(store, image.width, image.height, error);

  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;

  bool ok = texture && (png_image_finish_read(&image, NULL, texture->texels, 0, NULL) ||
                        fail_damaged(image.message, error));

  png_image_free(&image);
  return ok ? g_steal_pointer(&texture) : NULL;
}

static void give_up(j_common_ptr info) {
  Jpeg *jpeg = (Jpeg *)info;
  char cause[JMSG_LENGTH_MAX];

  info->err->format_message(info, cause);
  fail_damaged(cause, jpeg->error);
  longjmp(jpeg->escape, 1);
}

/* libjpeg only warns when it makes up the rest of a picture. */
static void take_message(j_common_ptr info, int level) {
  if (info->err->msg_code == JWRN_JPEG_EOF || info->err->msg_code == JWRN_HIT_MARKER)
    give_up(info);
}

static void count_scans(j_common_ptr info) {
  Jpeg *jpeg = (Jpeg *)info;

  if (jpeg->info.input_scan_number > MOST_SCANS) {
    vol_fail(jpeg->error, VOL_ERROR_FORMAT,
             _("The texture has more than %d scans, which is the limit"), MOST_SCANS);
    longjmp(jpeg->escape, 1);
  }
}

static bool try_jpeg(Jpeg *jpeg, VolTextureStore *store, GBytes *file) {
  struct jpeg_decompress_struct *info = &jpeg->info;

  if (setjmp(jpeg->escape))
    return false;
  jpeg_create_decompress(info);
  info->progress = &jpeg->progress;
  jpeg_mem_src(info, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
  jpeg_read_header(info, true);
  jpeg->texture = make_texture(store, info->image_width, info->image_height, jpeg->error);
  if (!jpeg->texture)
    return false;

  info->out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(info);
  while (info->output_scanline < info->output_height) {
    JSAMPROW row = jpeg->texture->texels[(size_t)info->output_scanline * info->output_width];

    jpeg_read_scanlines(info, &row, 1);
  }
  return true;
}

static VolTexture *decode_jpeg(VolTextureStore *store, GBytes *file, GError **error) {
  Jpeg jpeg = {.progress.progress_monitor = count_scans, .error = error};

  jpeg.info.err = jpeg_std_error(&jpeg.errors);
  jpeg.errors.error_exit = give_up;
  jpeg.errors.emit_message = take_message;
  if (!try_jpeg(&jpeg, store, file))
    g_clear_pointer(&jpeg.texture, vol_texture_unref);
  jpeg_destroy_decompress(&jpeg.info);
  return jpeg.texture;
}

bool vol_texture_decode(VolTextureStore *store, GBytes *file, const char *name,
                        VolTexture **texture, GError **error) {
  const char *type = vol_texture_find_type(file);

  if (!admit(store, g_bytes_get_size(file), error))
    return false;
  if (!type) {
    vol_job_warn(store->job, _("The texture '%s' is left out, as it is neither PNG nor JPEG"),
                 name);
    return true;
  }

  *texture = (g_str_equal(type, "image/png") ? decode_png : decode_jpeg)(store, file, error);
  if (*texture)
    (*texture)->file = g_bytes_ref(file);
  else
    g_prefix_error(error, "%s: ", name);
  return *texture != NULL;
}

static bool read_texture(VolTextureStore *store, const char *owner, const char *name,
                         VolTexture **texture, GError **error) {
  g_autofree char *path = vol_companion_find(owner, name);

  if (!path) {
    vol_job_warn(store->job,
                 _("The texture '%s' is not beside the mesh; --texture gives it another"), name);
    return admit(store, 0, error);
  }

  g_autoptr(GBytes) file = vol_companion_read(path, store->job, error);

  return file && vol_texture_decode(store, file, name, texture, error);
}

bool vol_texture_load(VolTextureStore *store, const char *owner, const char *name,
                      VolTexture **texture, GError **error) {
  g_autofree char *folder = g_path_get_dirname(owner);
  g_autofree char *key = g_build_filename(folder, name, NULL);
  VolTexture *found = NULL;

  if (!g_hash_table_lookup_extended(store->named, key, NULL, (void **)&found)) {
    if (!read_texture(store, owner, name, &found, error))
      return false;
    g_hash_table_insert(store->named, g_steal_pointer(&key), found);
  }
  *texture = vol_texture_ref(found);
  return true;
}

GBytes *vol_texture_encode(const VolTexture *texture, GError **error) {
  if (texture->file)
    return g_bytes_ref(texture->file);

  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = texture->width,
                     .height = texture->height,
                     .format = PNG_FORMAT_RGBA,
                     .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  void *bytes = vol_alloc(length, 1, error);

  if (bytes && png_image_write_to_memory(&image, bytes, &length, false, texture->texels, 0, NULL))
    return g_bytes_new_with_free_func(bytes, length, vol_free, bytes);
  if (bytes)
    vol_fail(error, VOL_ERROR_FAILED, _("Cannot encode the texture: %s"), image.message);
  vol_free(bytes);
  return NULL;
}

/* The output's whole name comes first, so that a.obj and a.ply do not share a file. */
char *vol_texture_save(const VolTexture *texture, int number, VolOutput *output, GError **error) {
  g_autoptr(GBytes) file = vol_texture_encode(texture, error);

  if (!file)
    return NULL;

  const char *extension = g_str_equal(vol_texture_find_type(file), "image/png") ? "png" : "jpg";
  g_autofree char *ending = number > 0 ? g_strdup_printf(".%d.%s", number + 1, extension)
                                       : g_strdup_printf(".%s", extension);
  g_autofree char *name = vol_companion_name(output, false, ending);
  VolOutput *sibling = vol_companion_open(output, name, error);

  return sibling &&
             vol_output_write(sibling, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error)
           ? g_steal_pointer(&name)
           : NULL;
}
