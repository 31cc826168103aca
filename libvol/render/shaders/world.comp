// The world view: a ray through the blocks, one reflection, and from each a ray to the sun.

uniform mat4x3 to_blocks; // from camera space
uniform float fog;        // its extinction over a block
uniform vec3 reach;       // the middle of what is loaded, and 1 over its radius if land goes on
uniform vec3 effects;     // shadows, reflections and ambient occlusion: 0 or 1 each

const vec3 LAMPLIGHT = vec3(2.4, 1.35, 0.55);
const vec3 GLOOM = vec3(0.016, 0.02, 0.03); // so that no cave is quite black

// How far off a surface the rays from it start.
const float LIFT = LOOK == SMOOTH ? 0.2 : 0.004;

// Through what the clip planes and the crop box keep. A hit on a cut has that as its face.
Hit trace_kept(vec3 origin, vec3 direction, float far, out bool is_cut) {
  vec2 span = vec2(0, far);
  vec3 face = vec3(0);

  for (int i = 0; i < int(cut_count); i++) {
    vec3 normal = to_blocks * vec4(cuts[i].xyz, 0);
    float rate = dot(normal, direction);
    float t = (cuts[i].w - dot(normal, origin - to_blocks[3])) / (rate == 0.0 ? 1e-20 : rate);

    face = rate < 0.0 && t > span.x ? normalize(normal) : face;
    span = rate < 0.0 ? vec2(max(span.x, t), span.y) : vec2(span.x, min(span.y, t));
  }

  Hit hit = trace_blocks(origin + span.x * direction, direction, span.y - span.x);

  is_cut = hit.t == 0.0 && span.x > 0.0;
  hit.face = is_cut ? face : hit.face;
  hit.t = min(hit.t + span.x, NEVER);
  return hit;
}

vec3 pick_direction(vec2 chance) {
  float z = 2.0 * chance.x - 1.0;

  return vec3(sqrt(1.0 - z * z) * vec2(cos(6.2831853 * chance.y), sin(6.2831853 * chance.y)), z);
}

// How much of the sun shows from a surface, and how much of the sky. Later passes aim at other
// parts of both.
vec2 find_exposure(Surface surface, vec3 chance, bool is_first) {
  const float SUN_RADIUS = 0.02, OCCLUSION_REACH = 24.0;
  vec3 from = surface.place + surface.normal * LIFT;
  vec3 scatter = pick_direction(chance.xy);
  vec3 toward = get_light_direction() + (pass > 0.0 ? SUN_RADIUS * scatter : vec3(0));
  bool is_lit = dot(surface.normal, toward) > 0.0;
  vec2 exposure = vec2(effects.x > 0.0 ? 1.0 : pow(surface.light.x, 8.0), 1);

  for (int i = is_lit && effects.x > 0.0 ? 0 : 1; i < (is_first && effects.z > 0.0 ? 2 : 1); i++) {
    vec3 direction = normalize(i == 0 ? toward : surface.normal + 0.999 * scatter);
    bool is_cut;

    if (trace_kept(from, direction, i == 0 ? NEVER : OCCLUSION_REACH, is_cut).t < NEVER)
      exposure *= i == 0 ? vec2(0, 1) : vec2(1, 0.35);
  }
  return exposure;
}

vec3 shade(Surface surface, vec2 exposure) {
  float depth = max(water - surface.place.z, 0.0);
  float crease = mix(0.25, 1.0, surface.openness * surface.openness);
  vec3 direct = get_light_colour() * max(dot(surface.normal, get_light_direction()), 0.0);
  vec3 ambient = find_ambient(surface.normal) * surface.light.x * surface.light.x * exposure.y;
  vec3 lamps = LAMPLIGHT * pow(surface.light.y, 3.0);
  vec3 daylight = direct * exposure.x * mix(crease, 1.0, 0.6) + ambient * crease;

  if (depth > 0.0)
    daylight *= exp(-0.6 * depth * WATER_EXTINCTION) *
                find_caustics(surface.place.xy + anchor.xy + 0.7 * depth);

  // Colours fade by moonlight.
  vec3 pale = vec3(dot(surface.albedo, vec3(0.3, 0.5, 0.2)));

  return mix(pale, surface.albedo, 0.4 + 0.6 * get_daylight()) * daylight +
         surface.albedo * (lamps * crease + GLOOM * crease + 1.2 * LAMPLIGHT * surface.emission);
}

// Out of the sky's reach the viewer carries a light, or a hollow in a scan would be black.
vec3 find_lantern(Surface surface) {
  const float RANGE = 14.0;
  vec3 away = (to_blocks[3] - surface.place) / RANGE;
  float facing = 0.25 + 0.75 * max(dot(surface.normal, normalize(away)), 0.0);

  return surface.albedo * 0.5 * facing * surface.openness * (1.0 - surface.light.x) /
         (1.0 + dot(away, away));
}

// A ray, and what share of what it finds reaches the eye.
struct Path {
  vec3 origin;
  vec3 direction;
  vec3 weight;
  float travelled;
  vec3 glitter; // to add if it reaches the sky
};

// Dims the path by the air or the water along it, and gives their own light. Fog is dark where the
// sky's light does not reach.
vec3 cross_medium(inout Path path, float t, float skylight) {
  float outward = distance(path.origin.xy + t * path.direction.xy, reach.xy) * reach.z;
  float clear = exp(-fog * t) * (1.0 - smoothstep(0.6, 1.0, outward));
  vec3 weight = path.weight;

  if (path.origin.z < water) {
    path.weight *= exp(-0.5 * t * WATER_EXTINCTION);
    return weight * look_through_water(vec3(0), 0.5 * t) * (1.0 + 3.0 * skylight);
  }
  path.weight *= clear;
  return weight * (1.0 - clear) * skylight * find_air(path.direction);
}

// These three give the light from where the path ends, and turn the path to its reflection.

vec3 meet_water(inout Path path, float t, vec3 bed, float to_bed, float blur) {
  vec3 place = path.origin + t * path.direction;
  float footprint = blur * (path.travelled + t) / sqrt(max(-path.direction.z, 1e-3));
  vec3 normal = find_waves(place.xy + anchor.xy, footprint);
  float mirrored = 0.02 + 0.8 * pow(1.0 - clamp(-dot(path.direction, normal), 0.0, 1.0), 5.0);
  vec3 colour = look_through_water(bed, measure_water(place + to_bed * path.direction, to_bed));
  float foam = find_foam(place.xy + anchor.xy, -to_bed * path.direction.z);

  colour = mix(colour, vec3(1.3 * greatest(bed)), 0.6 * foam) * path.weight * (1.0 - mirrored);
  path.origin = place + vec3(0, 0, 0.01);
  path.direction = reflect(path.direction, normal);
  path.direction.z = abs(path.direction.z);
  path.weight *= mirrored;
  path.glitter = find_glitter(path.direction);
  return colour;
}

vec3 meet_surface(inout Path path, Surface surface, vec3 colour) {
  vec3 tint = mix(vec3(1), surface.albedo / max(greatest(surface.albedo), 1e-3), 0.6);

  colour *= path.weight * (1.0 - surface.reflectance);
  path.origin = surface.place + LIFT * surface.normal;
  path.direction = reflect(path.direction, surface.normal);
  path.weight *= surface.reflectance * tint;
  return colour;
}

vec3 meet_sky(inout Path path, float blur) {
  vec3 colour = path.weight * (find_sky(path.direction, blur) + path.glitter);

  path.weight = vec3(0);
  return colour;
}

// The light along one leg of the path. The sea bends no ray, so one trace also finds its bed.
vec3 follow(inout Path path, vec3 chance, float blur) {
  float rise = (water - path.origin.z) / path.direction.z;
  float to_water = rise > 0.0 ? min(rise, NEVER) : NEVER;
  bool is_under = path.origin.z < water;
  float far = is_under ? DEEPEST_SIGHT : min(to_water + DEEPEST_SIGHT, NEVER);
  bool is_cut;
  Hit hit = trace_kept(path.origin, path.direction, far, is_cut);
  Surface surface = Surface(vec3(0), vec3(0), vec3(0), 0.0, 0.0, vec2(1, 0), 1.0);
  vec3 colour = vec3(0);

  if (hit.t < NEVER) {
    surface = find_surface(hit, path.origin + hit.t * path.direction, is_cut,
                           blur * (path.travelled + hit.t));

    // A cut lets the day into what it opens.
    surface.light.x = cut_count > 0.0 ? max(surface.light.x, is_cut ? 1.0 : 0.6) : surface.light.x;
    colour = shade(surface, find_exposure(surface, chance, path.travelled == 0.0)) +
             find_lantern(surface);
  }

  float t = min(hit.t, to_water);
  float skylight = max(surface.light.x, smoothstep(0.3, 0.6, t * max(reach.z, 1e-3)));
  vec3 haze = t < NEVER || is_under ? cross_medium(path, t, skylight) : vec3(0);

  if (!is_under && to_water < hit.t)
    colour = meet_water(path, t, colour, min(hit.t, far) - t, blur);
  else
    colour = hit.t < NEVER ? meet_surface(path, surface, colour) : meet_sky(path, blur);
  path.travelled += t + LIFT;
  return haze + colour;
}

// The filmic curve that Narkowicz (2016) fitted to ACES, then sRGB's.
vec3 develop(vec3 light) {
  light *= 0.62 * mix(2.6, 1.0, get_daylight());
  light = light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
  return pow(clamp(light, 0.0, 1.0), vec3(1.0 / 2.2));
}

vec4 trace(ivec2 pixel, vec2 place) {
  float blur = 2.0 * region.w / target_size.y * nearness;
  vec3 noise = hash(ivec3(pixel, 0));
  vec3 chance = fract(noise + pass * vec3(0.8191725, 0.6710436, 0.5497005));
  Path path = Path(to_blocks * vec4(0, 0, 1.0 / nearness, 1),
                   normalize(to_blocks * vec4(place * nearness, -1, 0)), vec3(1), 0.0,
                   vec3(0));
  vec3 light = vec3(0);

  for (int leg = 0; leg <= int(effects.y) && greatest(path.weight) > 0.0; leg++)
    light += follow(path, chance, blur);
  if (greatest(path.weight) > 0.0)
    light += path.weight * (find_air(path.direction) + path.glitter);

  // Half a shade of noise keeps bands out of the sky.
  return vec4(develop(light) + (noise.z - 0.5) / 255.0, 1);
}
