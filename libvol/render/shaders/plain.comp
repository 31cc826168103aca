// The yardstick for cast.comp, chosen by VOL_PLAIN_RAYS: a fixed-step marcher of one volume, which
// takes every sample, lights each one that shows, and only stops early when it is opaque.

uniform vec4 background;

vec4 trace(ivec2 pixel, vec2 place) {
  Ray ray = make_ray(vec3(place, 0), normalize(vec3(place * nearness, -1)), vec2(-FAR, FAR));
  vec4 sum = vec4(0);

  for (float t = ray.span.x + 0.5 * ray.step; t < ray.span.y && sum.a < OPAQUE; t += ray.step) {
    vec4 matter = classify_base(ray, t);

    if (matter.a > 0.0)
      sum += vec4(light(matter.rgb, find_base_normal(ray, t, 2.0)), 1) * (1.0 - sum.a) *
             (1.0 - exp(-matter.a * ray.step));
  }
  sum /= sum.a >= OPAQUE ? sum.a : 1.0;
  return min(sum, 1.0) + (1.0 - sum.a) * background;
}
