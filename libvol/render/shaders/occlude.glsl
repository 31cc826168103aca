// Ambient occlusion and soft shadows: a few rays from one point of each pixel, which differ from
// pass to pass. They are stopped by the volumes, and by surfaces as far as the depth buffer shows.

layout(binding = 26) uniform sampler2D solid_colours;
layout(binding = 27) uniform sampler2D solid_depths;
uniform vec2 light_rays; // for occlusion, and for shadows

const float TAU = 6.2831853;

bool is_behind_surface(vec3 point) {
  vec4 clip = project(point);
  vec2 pixel = (clip.xy / clip.w * 0.5 + 0.5) * target_size;
  float depth = texelFetch(solid_depths, ivec2(clamp(pixel, vec2(0), target_size - 1.0)), 0).r;
  float behind = unproject(depth) - point.z;

  return depth < 1.0 && behind > 0.004 * radius && behind < 0.2 * radius;
}

float transmit(vec3 origin, vec3 direction, float distance, float jitter) {
  const int SURFACE_TESTS = 10;
  float thickness = 0.0;

  if (MODE <= ISO && HAS_VOLUMES) {
    Ray ray = make_ray(origin, direction, vec2(0, distance));
    vec4 matter;

    ray.step *= 3.0;
    for (float t = ray.span.x + jitter * ray.step;
         thickness < 4.0 && seek(ray, HAS_BASE, true, t, matter); t += ray.step)
      thickness += (matter.a + measure_overlays(ray, t)) * ray.step;
  }
  for (int i = 0; HAS_SOLIDS && i < SURFACE_TESTS; i++) {
    float share = (float(i) + jitter) / float(SURFACE_TESTS);

    thickness += is_behind_surface(origin + direction * distance * share * share) ? 4.0 : 0.0;
  }
  return exp(-thickness);
}

// Evenly spread points on the unit sphere, from Roberts' R2 sequence.
vec3 spread(float index, vec2 noise) {
  vec2 square = fract(noise + index * vec2(0.7548777, 0.5698403));
  float z = 2.0 * square.x - 1.0;

  return vec3(sqrt(1.0 - z * z) * vec2(cos(TAU * square.y), sin(TAU * square.y)), z);
}

// The share of its light that reaches a point. `normal` is of unit length and faces the eye.
float measure_light(vec3 point, vec3 normal, float pass, vec2 noise) {
  float count = light_rays.x + light_rays.y;
  vec2 sums = vec2(0);

  for (float i = 0.0; i < count; i++) {
    bool is_ambient = i < light_rays.x;
    float index = is_ambient ? pass * light_rays.x + i : pass * light_rays.y + i;
    vec3 direction = spread(index, noise);

    direction = normalize(is_ambient ? normal * 1.01 + direction : KEY_LIGHT + 0.16 * direction);
    sums += (is_ambient ? vec2(1, 0) : vec2(0, 1)) *
            transmit(point, direction, radius * (is_ambient ? 0.15 : 1.0),
                     fract(noise.x + index * 0.618034));
  }

  vec2 open = mix(vec2(1), sums / max(light_rays, 1.0), greaterThan(light_rays, vec2(0)));
  float toward = clamp(dot(normal, KEY_LIGHT), 0.0, 1.0);

  return mix(1.0, 0.12 + 0.98 * open.x, min(light_rays.x, 1.0)) *
         mix(1.0, open.y, 0.68 * sqrt(toward));
}
