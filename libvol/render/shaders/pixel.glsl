// What the shaders that trace rays have in common: one pass over some rows of a picture.

// llvmpipe fills its vectors along x only, so the group is one row. It stands for a tile of 8 x 16
// pixels, in columns of 4, so that the rays that run together are close together.
layout(local_size_x = 128) in;

layout(binding = 0, rgba8) uniform writeonly image2D picture;
layout(binding = 1, rgba16f) uniform image2D mean; // the same, exact enough to add passes to

uniform vec2 target_size;
uniform vec2 rows; // the first, and the one past the last
uniform float pass;

// The colour that this pass finds. The place is in camera space.
vec4 trace(ivec2 pixel, vec2 place);

void main() {
  int index = int(gl_LocalInvocationIndex);
  ivec2 corner = ivec2(gl_WorkGroupID.xy) * ivec2(8, 16) + ivec2(0, rows.x);
  ivec2 pixel = corner + ivec2(index / 64 * 4 + index % 4, index / 4 % 16);

  if (pixel.x >= int(target_size.x) || pixel.y >= int(rows.y))
    return;

  vec2 place = region.xy + ((vec2(pixel) + 0.5) / target_size * 2.0 - 1.0) * region.zw;
  vec4 colour = trace(pixel, place);

  if (pass > 0.0)
    colour = mix(imageLoad(mean, pixel), colour, 1.0 / (pass + 1.0));
  imageStore(mean, pixel, colour);
  imageStore(picture, pixel, colour);
}
