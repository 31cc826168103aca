// Walking a ray through the volumes. The host defines HAS_BASE if layer 0 follows a transfer
// function, and EACH_OVERLAY(F) as F(i) for the other layers, which are drawn as solids.

layout(binding = 6) uniform usampler3D clearances[LAYERS];
layout(binding = 25) uniform sampler2D transfer; // colour, and extinction for each unit of length

uniform vec2 transfer_scale;  // from a value to a column
uniform vec2 transfer_range;  // of the values that are not clear
uniform vec4 grains[LAYERS];  // in texels: a voxel, a cell's inverse; a solid's extinction; an edge
uniform float step_voxels;

const float FAR = 1e30;
const float OPAQUE = 0.99;
const int SHARED = IN_SOFTWARE ? 1 : 4;

struct Ray {
  vec3 origin;
  vec3 direction; // of unit length
  vec2 span;      // that holds all the layers
  float step;
  vec3 origins[LAYERS]; // the same in each layer's texels
  vec3 directions[LAYERS];
  vec2 spans[LAYERS];
  vec3 face; // the normal of the plane at which it enters layer 0
};

// The part of the ray that no plane cuts away.
vec2 find_uncut(vec3 origin, vec3 direction, out vec3 face) {
  vec2 span = vec2(-FAR, FAR);

  face = vec3(0, 0, 1);
  for (int i = 0; i < int(cut_count); i++) {
    float rate = dot(cuts[i].xyz, direction);
    float crossing = (cuts[i].w - dot(cuts[i].xyz, origin)) / (abs(rate) < 1e-9 ? 1e-9 : rate);
    bool enters = rate <= -1e-9;

    face = enters && crossing > span.x ? cuts[i].xyz : face;
    span = enters ? vec2(max(span.x, crossing), span.y) : vec2(span.x, min(span.y, crossing));
  }
  return span;
}

void enter(inout Ray ray, int i, vec2 limits, vec2 uncut) {
  vec3 origin = to_texels[i] * vec4(ray.origin, 1);
  vec3 direction = to_texels[i] * vec4(ray.direction, 0);
  float speed = length(direction);

  direction = mix(direction, vec3(1e-9 * speed), lessThan(abs(direction), vec3(1e-9 * speed)));

  vec3 low = (box_low[i] - origin) / direction;
  vec3 high = (box_high[i] - origin) / direction;
  vec3 entries = min(low, high);
  vec3 exits = max(low, high);
  float entry = max(entries.x, max(entries.y, entries.z));
  vec2 kept = looks[i].z != 0.0 ? vec2(max(limits.x, uncut.x), min(limits.y, uncut.y)) : limits;
  vec2 span = vec2(max(entry, kept.x), min(min(exits.x, min(exits.y, exits.z)), kept.y));

  if (i == 0 && entry >= kept.x)
    ray.face = normalize(vec3(equal(entries, vec3(entry))) * mat3(to_texels[i]));
  ray.origins[i] = origin;
  ray.directions[i] = direction;
  ray.spans[i] = span.x < span.y ? span : vec2(FAR, -FAR);
  ray.span = vec2(min(ray.span.x, ray.spans[i].x), max(ray.span.y, ray.spans[i].y));
  ray.step = min(ray.step, step_voxels * grains[i].x / speed);
}

Ray make_ray(vec3 origin, vec3 direction, vec2 limits) {
  Ray ray;
  vec2 uncut = find_uncut(origin, direction, ray.face);

  ray.origin = origin;
  ray.direction = direction;
  ray.span = vec2(FAR, -FAR);
  ray.step = step_voxels * radius / 16.0; // if a few voxels fill the picture
  if (HAS_BASE)
    enter(ray, 0, limits, uncut);
#define ENTER(i) enter(ray, i, limits, uncut);
  EACH_OVERLAY(ENTER)

  // However unequal the layers are in size, a step must be long enough for a float to take.
  ray.step = max(ray.step, 4e-5 * max(radius, ray.span.y));
  return ray;
}

vec3 locate(Ray ray, int i, float t) {
  return ray.origins[i] + t * ray.directions[i];
}

bool is_within(Ray ray, int i, float t) {
  return t >= ray.spans[i].x && t < ray.spans[i].y;
}

// How far the ray can go from t and meet nothing of a layer. Each cell holds its distance in cells
// from the nearest that shows something, by the largest of the three axes (Deakin and Knackstedt
// 2019).
float measure_clearance(Ray ray, int i, float t) {
  vec3 place = (locate(ray, i, t) - 0.5) * grains[i].y;
  vec3 direction = ray.directions[i] * grains[i].y;
  vec3 cell = clamp(floor(place), vec3(0), vec3(textureSize(clearances[i], 0) - 1));
  float cells = float(texelFetch(clearances[i], ivec3(cell), 0).r);
  vec3 walls = cell + mix(vec3(1.0 - cells), vec3(cells), greaterThan(direction, vec3(0)));
  vec3 exits = (walls - place) * (1.0 / direction);
  float inside = cells > 0.0 ? max(min(exits.x, min(exits.y, exits.z)), 1e-3 * ray.step) : 0.0;

  if (LAYERS == 1)
    return inside;
  return t >= ray.spans[i].y ? FAR : t < ray.spans[i].x ? ray.spans[i].x - t : inside;
}

// Moves on by whole steps, so that skipping does not change the picture.
float skip(Ray ray, bool with_base, bool with_overlays, float t) {
  float clear;

  do {
    clear = with_base ? measure_clearance(ray, 0, t) : FAR;
#define CLEAR(i) clear = with_overlays ? min(clear, measure_clearance(ray, i, t)) : clear;
    EACH_OVERLAY(CLEAR)
    t += ceil(min(clear, ray.span.y - t) / ray.step) * ray.step;
  } while (clear > 0.0 && t < ray.span.y);
  return t;
}

float read_value(int i, vec3 place) {
  return decode(i, read_linear(i, place));
}

// The base's colour and extinction. In an isosurface it is solid from the level up.
vec4 classify_texel(vec4 texel) {
  float value = decode(0, texel);
  float column = value * transfer_scale.x + transfer_scale.y;
  int last = textureSize(transfer, 0).x - 1;
  vec4 matter = texelFetch(transfer, ivec2(column > 0.0 ? min(column, float(last)) : 0.0, 0), 0);

  if (kinds[0] == COLOUR)
    matter.rgb = colour_of(0, texel);
  matter.a = shows(0, value) ? matter.a : 0.0;
  return matter;
}

vec4 classify_base(Ray ray, float t) {
  vec4 matter = classify_texel(read_linear(0, locate(ray, 0, t)));

  matter.a = LAYERS == 1 || is_within(ray, 0, t) ? matter.a : 0.0;
  return matter;
}

// A label's alpha is near 1, so its interpolation tells how much of the place is labelled.
float measure_overlay(Ray ray, int i, float t) {
  vec4 texel = read_linear(i, locate(ray, i, t));
  bool is_shown = kinds[i] == LABELS ? texel.a > 0.45 : shows(i, decode(i, texel));

  if (kinds[i] != LABELS && looks[i].y >= 0.0)
    is_shown = is_shown && abs(decode(i, read_nearest(i, locate(ray, i, t)))) > looks[i].y;
  return is_shown && is_within(ray, i, t) ? grains[i].z : 0.0;
}

float measure_overlays(Ray ray, float t) {
  float extinction = 0.0;

#define MEASURE(i) extinction += measure_overlay(ray, i, t);
  EACH_OVERLAY(MEASURE)
  return extinction;
}

// On a GPU, rays that graze a surface take longest, waiting on memory. So with one volume, SHARED
// samples share a wait, and the transfer function is read only for a value that may show.
bool search_base(Ray ray, inout float t, out vec4 matter) {
  float end = min(t + 7.5 * ray.step, ray.span.y); // llvmpipe would unroll a count, and slow down
  int first = SHARED;
  vec4 found = vec4(0);

  while (first == SHARED && t < end) {
    for (int k = SHARED - 1; k >= 0; k--) {
      vec4 texel = read_linear(0, locate(ray, 0, t + float(k) * ray.step));
      bool may_show = decode(0, texel) >= transfer_range.x && decode(0, texel) <= transfer_range.y;

      first = may_show ? k : first;
      found = may_show ? texel : found;
    }
    t += float(first) * ray.step;
  }

  matter = first < SHARED && t < ray.span.y ? classify_texel(found) : vec4(0);
  t += first < SHARED && matter.a == 0.0 ? ray.step : 0.0;
  return matter.a > 0.0;
}

bool search_layers(Ray ray, bool with_base, bool with_overlays, inout float t, out vec4 matter) {
  const int RUN = 6;

  matter = vec4(0);
  for (int i = 0; i < RUN && t < ray.span.y; i++, t += ray.step) {
    matter = with_base ? classify_base(ray, t) : vec4(0);
    if (matter.a + (with_overlays ? measure_overlays(ray, t) : 0.0) > 0.0)
      return true;
  }
  return false;
}

// Finds the next sample that is not clear; false at the end of the ray. This loop is apart from the
// shading so that the rays of a group all search, and then all shade, together.
bool seek(Ray ray, bool with_base, bool with_overlays, inout float t, out vec4 matter) {
  bool is_found = false;

  matter = vec4(0);
  while (!is_found && t < ray.span.y) {
    t = skip(ray, with_base, with_overlays, t);
    is_found = LAYERS == 1 && with_base ? search_base(ray, t, matter)
                                        : search_layers(ray, with_base, with_overlays, t, matter);
  }
  return is_found;
}

// For a gradient. Where data are missing, the volume is taken to end as if in the dark.
float read_height(int i, vec3 place) {
  float value = read_value(i, place);

  return kinds[i] == SCALAR && isnan(value) ? positive[i].x : value;
}

// Central differences in units of an edge, but with no part above 1, so that values of any size can
// be squared. Labels take wider ones, which soften their steps.
vec3 find_gradient(int i, vec3 place) {
  vec2 apart = vec2(grains[i].x * (kinds[i] == LABELS ? 1.8 : 1.0), 0);
  vec3 rise = vec3(read_height(i, place + apart.xyy) - read_height(i, place - apart.xyy),
                   read_height(i, place + apart.yxy) - read_height(i, place - apart.yxy),
                   read_height(i, place + apart.yyx) - read_height(i, place - apart.yyx));

  return rise / max(max(abs(rise.x), abs(rise.y)), max(abs(rise.z), 2.0 * grains[i].w));
}

// In camera space. It is shorter than 1 where the volume is too even to have a surface.
vec3 find_normal(Ray ray, int i, float t) {
  vec3 gradient = find_gradient(i, locate(ray, i, t));
  float steepness = length(gradient);
  vec3 normal = normalize(gradient / steepness * mat3(to_texels[i]));

  return steepness > 0.0 ? normal * min(steepness, 1.0) : vec3(0);
}

vec3 light(vec3 colour, vec3 normal) {
  float sharpness = length(normal);

  return SHADING ? mix(colour * 0.85, shine(colour, normal / max(sharpness, 1e-6)), sharpness)
                 : colour;
}

// Just under a cut, the surface is the cut itself. It is only half lit, to keep its colours clear.
vec3 find_base_normal(Ray ray, float t, float depth) {
  float voxels = (t - ray.spans[0].x) / ray.step * step_voxels;

  return !SHADING && !LIGHTING ? vec3(0) : voxels < depth ? 0.5 * ray.face : find_normal(ray, 0, t);
}
