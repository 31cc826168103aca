// The ray caster. Solid surfaces, and the nearest translucent one, have been drawn already.

layout(binding = 28) uniform sampler2D glass_colours;
layout(binding = 29) uniform sampler2D glass_depths;

uniform vec4 background;
uniform float depth_cue;
uniform float see_through;
uniform float level;

// A surface that the ray crosses. Its colour is premultiplied.
struct Sheet {
  float t;
  vec4 colour;
  vec3 normal;
};

// What the ray has met so far. Its surface is taken to be where its opacity passes `trigger`.
struct Sum {
  vec4 colour;
  float trigger;
  float t;
  vec3 normal;
};

void add(inout Sum sum, Ray ray, float t, vec4 colour, vec3 normal) {
  float z = ray.origin.z + t * ray.direction.z;
  float fade = depth_cue * clamp(0.5 - z / radius, 0.0, 1.0);

  if ((LIGHTING || LAYERS > 1) && sum.colour.a < sum.trigger && colour.a > 0.0) {
    sum.t = t;
    sum.normal = normal;
  }
  colour.rgb = mix(colour.rgb, background.rgb * colour.a, fade);
  sum.colour += (1.0 - sum.colour.a) * colour;
}

// Adds the sheet once the ray has reached it.
void cross_sheet(inout Sum sum, Ray ray, float t, inout Sheet sheet) {
  bool is_reached = sheet.t <= t;

  add(sum, ray, sheet.t, is_reached ? sheet.colour : vec4(0), sheet.normal);
  sheet.colour = is_reached ? vec4(0) : sheet.colour;
}

Sheet read_sheet(Ray ray, sampler2D colours, sampler2D depths, ivec2 pixel) {
  float depth = texelFetch(depths, pixel, 0).r;
  float z = unproject(depth);
  float t = depth < 1.0 ? z / ray.direction.z : FAR;
  Sheet sheet = Sheet(t, texelFetch(colours, pixel, 0), vec3(0));

  // Of the slopes to either side, the gentler belongs to the same surface.
  if (LIGHTING) {
    ivec2 last = ivec2(target_size) - 1;
    vec2 before = z - vec2(unproject(texelFetch(depths, max(pixel - ivec2(1, 0), 0), 0).r),
                           unproject(texelFetch(depths, max(pixel - ivec2(0, 1), 0), 0).r));
    vec2 after = vec2(unproject(texelFetch(depths, min(pixel + ivec2(1, 0), last), 0).r),
                      unproject(texelFetch(depths, min(pixel + ivec2(0, 1), last), 0).r)) - z;
    vec2 slope = mix(after, before, lessThan(abs(before), abs(after)));

    sheet.normal = normalize(vec3(-slope, 2.0 * region.z / target_size.x));
  }
  return sheet;
}

void add_overlay(inout Sum sum, Ray ray, int i, float t) {
  float extinction = measure_overlay(ray, i, t);

  if (extinction > 0.0) {
    vec4 texel = read_linear(i, locate(ray, i, t));
    vec4 nearest = read_nearest(i, locate(ray, i, t));
    bool is_at_face = t - ray.spans[i].x < 2.0 * ray.step / step_voxels;
    vec3 normal = is_at_face ? 0.5 * ray.face : find_normal(ray, i, t);

    if (kinds[i] == LABELS)
      texel = nearest.a > 0.0 ? nearest : min(texel / texel.a, 1.0);
    add(sum, ray, t,
        vec4(light(colour_of(i, texel), normal), 1) * (1.0 - exp(-extinction * ray.step)), normal);
  }
}

// A few samples of the base, composited, and the place of their weight.
struct Group {
  vec4 colour;
  float t;
};

void add_base(inout Sum sum, Ray ray, Group group) {
  vec3 normal = find_base_normal(ray, group.t, 2.0);
  vec3 colour = light(group.colour.rgb / max(group.colour.a, 1e-9), normal);

  add(sum, ray, group.t, vec4(colour, 1) * group.colour.a, normal);
}

vec4 take_step(Ray ray, vec4 matter) {
  return vec4(matter.rgb, 1) * (1.0 - exp(-matter.a * ray.step));
}

// The group that holds the sample at t, which is moved past it. Groups are counted from the ray's
// first sample, so that skipping does not change the picture.
Group gather(Ray ray, float first, inout float t) {
  float stride = float(GROUP_SIZE) * ray.step;
  float start = first + floor((t - first) / stride + 0.25) * stride;
  vec4 colour = vec4(0);
  float moment = 0.0;

  for (int k = 0; k < GROUP_SIZE; k++) {
    float at = start + float(k) * ray.step;
    vec4 more = (at < ray.span.y ? 1.0 - colour.a : 0.0) * take_step(ray, classify_base(ray, at));

    colour += more;
    moment += float(k) * more.a;
  }
  t = start + stride;
  return Group(colour, start + ray.step * moment / max(colour.a, 1e-9));
}

// For one volume with nothing inside it. A gradient costs six samples and changes little within a
// voxel, so each group is lit once.
//
// Rays run in lockstep. llvmpipe pays for the lighting even if no ray needs it, so there they all
// search until they have something to light. A GPU waits on memory, and longest if its rays take
// turns at long searches, so there each makes one move a round: a leap, or a group and its light.
void march_base(inout Sum sum, Ray ray, float jitter) {
  float first = ray.span.x + jitter * ray.step;
  Group group = Group(vec4(0), 0.0);

  for (float t = first; t < ray.span.y && sum.colour.a < OPAQUE;) {
    if (IN_SOFTWARE) {
      // Not a do-while: Mesa 22 goes on changing its results for the rays that have left it.
      for (group.colour.a = 0.0; group.colour.a == 0.0 && t < ray.span.y;) {
        t = skip(ray, true, false, t);
        group = gather(ray, first, t);
      }
    } else {
      float clear = group.colour.a > 0.0 ? 0.0 : measure_clearance(ray, 0, t);

      if (clear > 0.0)
        t += ceil(clear / ray.step) * ray.step;
      else
        group = gather(ray, first, t);
    }

    if (group.colour.a > 0.0)
      add_base(sum, ray, group);
  }
}

// From front to back, with two sheets on the way.
void march(inout Sum sum, Ray ray, float jitter, bool with_base, Sheet front, Sheet back) {
  vec4 matter;

  for (float t = ray.span.x + jitter * ray.step;
       sum.colour.a < OPAQUE && seek(ray, with_base, true, t, matter); t += ray.step) {
    if (HAS_GLASS || MODE == ISO) {
      cross_sheet(sum, ray, t, front);
      cross_sheet(sum, ray, t, back);
    }
    if (with_base && matter.a > 0.0)
      add_base(sum, ray, Group(take_step(ray, matter), t));
#define ADD(i) add_overlay(sum, ray, i, t);
    EACH_OVERLAY(ADD)
  }
  cross_sheet(sum, ray, FAR, front);
  cross_sheet(sum, ray, FAR, back);
}

Sheet find_isosurface(Ray ray, float jitter) {
  float t = ray.spans[0].x + jitter * ray.step;
  vec4 matter;

  if (!seek(ray, true, false, t, matter))
    return Sheet(FAR, vec4(0), vec3(0));

  vec2 bracket = vec2(max(t - ray.step, ray.spans[0].x), t);

  for (int i = 0; i < 6; i++) {
    t = 0.5 * (bracket.x + bracket.y);
    bracket = read_value(0, locate(ray, 0, t)) >= level ? vec2(bracket.x, t) : vec2(t, bracket.y);
  }

  t = bracket.y; // inside, and so never where data are missing

  vec3 normal = find_base_normal(ray, t, 0.05 * step_voxels);

  normal = length(normal) > 0.0 ? normalize(normal) : ray.face;
  return Sheet(t, vec4(light(matter.rgb, normal), 1) * looks[0].x, normal);
}

// The brightest value along the ray; or for an X-ray, how much of it the volume absorbs.
vec4 project_base(Ray ray, float jitter) {
  const int RUN = 16;
  const float ABSORPTION = 3.6;
  float total = 0.0;
  float brightest = 0.0;
  vec4 chosen = vec4(0);
  float path = max(ray.spans[0].y - ray.spans[0].x, 1e-3 * ray.step);

  ray.step = path / ceil(path / ray.step); // whole steps, or a thin volume would show bands
  for (float t = ray.spans[0].x + jitter * ray.step; t < ray.spans[0].y && brightest < 1.0;) {
    t = skip(ray, true, false, t);
    for (int i = 0; i < RUN && t < ray.spans[0].y; i++, t += ray.step) {
      vec4 texel = read_linear(0, locate(ray, 0, t));
      float value = decode(0, texel);
      float position = shows(0, value) ? place_in_window(positive[0], value) : 0.0;

      total += position * position;
      chosen = position > brightest ? texel : chosen;
      brightest = MODE == MIP ? max(brightest, position) : 0.0;
    }
  }

  float position = MODE == MIP ? brightest : 1.0 - exp(-ABSORPTION * total * ray.step / radius);
  vec3 colour = kinds[0] == COLOUR && MODE == MIP ? colour_of(0, chosen)
                                                  : look_up(positive[0], position);
  vec3 darkest = look_up(positive[0], 0.0);

  // A map that does not start from black fades in, so that the volume's box does not show.
  colour *= darkest == vec3(0) ? 1.0 : min(16.0 * position, 1.0);
  return vec4(colour, max(position, max(colour.r, max(colour.g, colour.b)))) * looks[0].x;
}

// Interleaved gradient noise (Jimenez 2014).
float make_noise(vec2 pixel) {
  return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
}

vec4 add_light(Sum sum, Ray ray, vec2 noise) {
  if (sum.colour.a == 0.0)
    return sum.colour;

  vec3 normal = length(sum.normal) > 0.0 ? normalize(sum.normal) : -ray.direction;
  float lift = max(HAS_VOLUMES ? 1.5 * ray.step / step_voxels : 0.0, 0.006 * radius);

  normal = faceforward(normal, ray.direction, normal);
  sum.colour.rgb *=
    measure_light(ray.origin + sum.t * ray.direction + lift * normal, normal, pass, noise);
  return sum.colour;
}

// Those deep behind the surface are fainter, or the far side's would pass for the near side's.
vec4 reveal_overlays(vec4 colour, float surface, Ray ray, float jitter) {
  Sheet none = Sheet(FAR, vec4(0), vec3(0));
  Sum overlays = Sum(vec4(0), 0.5, 0.0, vec3(0));

  march(overlays, ray, jitter, false, none, none);

  float share = see_through * (1.0 - 0.7 * smoothstep(0.35, 0.6, (overlays.t - surface) / radius));

  return colour * (1.0 - share * overlays.colour.a) + share * overlays.colour;
}

vec4 trace(ivec2 pixel, vec2 place) {
  vec2 noise = vec2(make_noise(vec2(pixel)), make_noise(vec2(pixel.yx) + 17.0));
  float jitter = pass == 0.0 ? 0.5 : fract(noise.x + pass * 0.618034);
  Sheet none = Sheet(FAR, vec4(0), vec3(0));
  float trigger = LIGHTING ? 0.15 + 0.7 * fract(noise.y + pass * 0.618034) : 0.5;
  Sum sum = Sum(vec4(0), trigger, 0.0, vec3(0));
  Ray ray;

  ray.direction = normalize(vec3(place * nearness, -1));

  Sheet solid = HAS_SOLIDS ? read_sheet(ray, solid_colours, solid_depths, pixel) : none;
  Sheet glass = HAS_GLASS ? read_sheet(ray, glass_colours, glass_depths, pixel) : none;

  ray = make_ray(vec3(place, 0), ray.direction, vec2(-FAR, solid.t));
  glass = glass.t < solid.t ? glass : none;

  Sheet surface = HAS_BASE && MODE == ISO ? find_isosurface(ray, jitter) : none;
  bool is_surface_first = surface.t < glass.t;

  if (HAS_BASE && MODE == VOLUME && LAYERS == 1 && !HAS_GLASS)
    march_base(sum, ray, jitter);
  else
    march(sum, ray, jitter, HAS_BASE && MODE == VOLUME, is_surface_first ? surface : glass,
          is_surface_first ? glass : surface);
  if (HAS_BASE && MODE >= MIP)
    sum.colour += (1.0 - sum.colour.a) * project_base(ray, jitter);
  cross_sheet(sum, ray, FAR, solid);

  // What an early end leaves out is taken to look like what came before it.
  vec4 colour = LIGHTING ? add_light(sum, ray, noise) : sum.colour;

  colour /= colour.a >= OPAQUE ? colour.a : 1.0;
  if (HAS_BASE && LAYERS > 1 && MODE <= ISO)
    colour = reveal_overlays(colour, sum.t, ray, jitter);
  return min(colour, 1.0) + (1.0 - colour.a) * background;
}
