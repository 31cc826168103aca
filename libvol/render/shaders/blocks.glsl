// Rays through a world's blocks. Positions are in blocks, from the low corner of the table.
// See chunk.h for cells and chunks. LOOK is one of CUBES, SMOOTH and IRREGULAR.

layout(binding = 0) uniform sampler3D chunks;  // density, material, light and clearance
layout(binding = 1) uniform usampler3D table; // each chunk's slot, and its clearance in chunks

const int CUBES = 0, SMOOTH = 1, IRREGULAR = 2;
const int CHUNK = 16, APRON = 2, CHUNK_SIDE = 19;
const float SURFACE = 127.5 / 255.0;
const float NEVER = 1e9;

// From a position to the grid of cells.
const float CELL_SHIFT = LOOK == SMOOTH ? 0.5 : 0.0;

struct Hit {
  float t; // NEVER for a miss
  ivec3 cell;
  ivec3 shift; // from the blocks of its chunk to their texels
  vec3 face;   // the normal of the box that was met; zero on a smooth surface
};

float read_density(ivec3 texel) {
  return texelFetch(chunks, texel, 0).r;
}

float least(vec3 v) {
  return min(v.x, min(v.y, v.z));
}

float greatest(vec3 v) {
  return max(v.x, max(v.y, v.z));
}

// A unit vector along the first axis on which `v` has this value.
vec3 find_axis(vec3 v, float value) {
  return v.x == value ? vec3(1, 0, 0) : v.y == value ? vec3(0, 1, 0) : vec3(0, 0, 1);
}

// Narrows `span` to the part of the ray in a box, and gives the face by which it comes in.
bool clip_to_box(vec3 origin, vec3 inverse, vec3 low, vec3 high, inout vec2 span, inout vec3 face) {
  vec3 one = (low - origin) * inverse;
  vec3 other = (high - origin) * inverse;
  float entry = greatest(min(one, other));

  face = entry >= span.x ? -sign(inverse) * find_axis(min(one, other), entry) : face;
  span = vec2(max(span.x, entry), min(span.y, least(max(one, other))));
  return span.x <= span.y;
}

// A solid block shrinks with its density, away from each neighbour that is not solid.
void find_irregular_box(ivec3 texel, float density, out vec3 low, out vec3 high) {
  const ivec2 UNIT = ivec2(1, 0);
  vec3 before = vec3(read_density(texel - UNIT.xyy), read_density(texel - UNIT.yxy),
                     read_density(texel - UNIT.yyx));
  vec3 after = vec3(read_density(texel + UNIT.xyy), read_density(texel + UNIT.yxy),
                    read_density(texel + UNIT.yyx));
  vec3 is_open_before = step(before, vec3(SURFACE));
  vec3 is_open_after = step(after, vec3(SURFACE));
  float slack = 0.75 * max(1.0 - (density * 255.0 - 128.0) / 64.0, 0.0);
  vec3 share = slack / max(is_open_before + is_open_after, 1.0);

  low = is_open_before * share;
  high = 1.0 - is_open_after * share;
}

// The density along a ray through a cell, less that of the surface, as a cubic from its constant
// term up. `from` is within the cell.
vec4 find_cubic(ivec3 texel, vec3 from, vec3 direction) {
  const ivec2 UNIT = ivec2(1, 0);
  vec4 low = vec4(read_density(texel - UNIT.xxx), read_density(texel - UNIT.xyx),
                  read_density(texel - UNIT.xxy), read_density(texel - UNIT.xyy));
  vec4 high = vec4(read_density(texel - UNIT.yxx), read_density(texel - UNIT.yyx),
                   read_density(texel - UNIT.yxy), read_density(texel));

  // Linear along the four edges, then quadratic on the two faces.
  vec4 start = mix(low, high, from.x) - SURFACE;
  vec4 rate = (high - low) * direction.x;
  vec2 constant = mix(start.xz, start.yw, from.y);
  vec2 linear = mix(rate.xz, rate.yw, from.y) + (start.yw - start.xz) * direction.y;
  vec2 square = (rate.yw - rate.xz) * direction.y;
  vec3 below = vec3(constant.x, linear.x, square.x);
  vec3 above = vec3(constant.y, linear.y, square.y);

  return vec4(mix(below, above, from.z), 0) + vec4(0, above - below) * direction.z;
}

float evaluate(vec4 cubic, float t) {
  return ((cubic.w * t + cubic.z) * t + cubic.y) * t + cubic.x;
}

// The first root up to `end`, or NEVER. Between its turning points a cubic has one at most, so
// none is missed (Marmitt et al. 2004).
float find_root(vec4 cubic, float end) {
  float spread = sqrt(max(cubic.z * cubic.z - 3.0 * cubic.w * cubic.y, 0.0));
  float q = -cubic.z - (cubic.z < 0.0 ? -spread : spread);
  vec2 turns = vec2(abs(cubic.w) > 1e-12 ? q / (3.0 * cubic.w) : end,
                    abs(q) > 1e-12 ? cubic.y / q : end);
  vec2 ends = clamp(vec2(min(turns.x, turns.y), max(turns.x, turns.y)), 0.0, end);
  vec2 bracket = evaluate(cubic, ends.x) >= 0.0   ? vec2(0, ends.x)
                 : evaluate(cubic, ends.y) >= 0.0 ? ends
                                                  : vec2(ends.y, end);

  if (evaluate(cubic, bracket.y) < 0.0)
    return NEVER;
  for (int i = 0; i < 11; i++) {
    float middle = 0.5 * (bracket.x + bracket.y);

    bracket = evaluate(cubic, middle) >= 0.0 ? vec2(bracket.x, middle) : vec2(middle, bracket.y);
  }
  return bracket.y;
}

// Whether the ray meets the shape in an occupied cell, which it crosses over `span`.
bool meet_shape(vec3 origin, vec3 direction, vec2 span, float density, inout Hit hit) {
  ivec3 texel = hit.cell + hit.shift;
  vec3 low;
  vec3 high;

  origin -= vec3(hit.cell);
  if (LOOK == SMOOTH) {
    vec4 cubic = find_cubic(texel, origin + span.x * direction, direction);

    hit.t = span.x + (cubic.x >= 0.0 ? 0.0 : find_root(cubic, max(span.y - span.x, 0.0)));
    return hit.t < NEVER;
  }
  if (density < SURFACE)
    return false;
  if (LOOK == IRREGULAR) {
    find_irregular_box(texel, density, low, high);
    if (!clip_to_box(origin, 1.0 / direction, low, high, span, hit.face))
      return false;
  }
  hit.t = span.x;
  return true;
}

// Amanatides and Woo (1987), but each step leaves the whole of an empty box: one of chunks, or one
// of cells within a chunk. The cell is kept in integers, so rounding cannot turn the ray back.
Hit trace_blocks(vec3 origin, vec3 direction, float far) {
  origin += CELL_SHIFT;
  direction = mix(direction, vec3(1e-12), lessThan(abs(direction), vec3(1e-12)));

  ivec3 size = textureSize(table, 0) * CHUNK;
  ivec3 sense = ivec3(sign(direction));
  ivec3 ahead = max(sense, 0);
  vec3 inverse = 1.0 / direction;
  vec2 span = vec2(0, far);
  Hit hit = Hit(NEVER, ivec3(0), ivec3(0), -direction);
  bool goes_on = clip_to_box(origin, inverse, vec3(0), vec3(size), span, hit.face);

  hit.cell = clamp(ivec3(floor(origin + span.x * direction)), ivec3(0), size - 1);
  while (goes_on) {
    ivec4 entry = ivec4(texelFetch(table, hit.cell >> 4, 0));
    ivec3 corner = hit.cell & -CHUNK;
    ivec3 last = corner + ahead * (CHUNK - 1) + sense * max(entry.w - 1, 0) * CHUNK;
    vec4 texel = vec4(0, 0, 0, 1);

    if (entry.w == 0) {
      hit.shift = entry.xyz * CHUNK_SIDE + APRON - corner;
      texel = texelFetch(chunks, hit.cell + hit.shift, 0);
      last = hit.cell + sense * min(abs(last - hit.cell), max(int(texel.a * 255.0 - 0.5), 0));
    }

    vec3 exits = (vec3(last + ahead) - origin) * inverse;
    float exit = least(exits);

    if (texel.a == 0.0 && meet_shape(origin, direction, vec2(span.x, exit), texel.r, hit))
      break;

    vec3 axis = find_axis(exits, exit);
    ivec3 reached = clamp(ivec3(floor(origin + exit * direction)), min(hit.cell, last),
                          max(hit.cell, last));

    hit.cell = reached + ivec3(axis) * (last + sense - reached);
    hit.face = -axis * vec3(sense);
    hit.t = NEVER;
    span.x = max(span.x, exit);
    goes_on = span.x < span.y && all(lessThan(uvec3(hit.cell), uvec3(size)));
  }
  hit.t = hit.t <= far ? hit.t : NEVER;
  return hit;
}
