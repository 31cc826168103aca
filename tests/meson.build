# The C tests. pytest runs each of them, and the Python tests beside them: see conftest.py.
test_sources = files(
  'core/test-matrix.c',
  'core/test-threads.c',
  'filter/test-fft.c',
  'fmri/test-permute.c',
  'fmri/test-tails.c',
  'generate/test-generators.c',
  'io/test-hdf5.c',
  'io/test-meshes.c',
  'io/test-shrinking.c',
  'mesher/test-mesher.c',
  'model/test-bricks.c',
  'model/test-pyramid.c',
  'op/test-preview.c',
  'recipe/test-document.c',
  'render/test-blocks.c',
  'render/test-canvas.c',
  'render/test-scene.c',
  'stable/test-formats.c',
  'support/check.c',
  'support/volumes.c',
  'surface/test-awkward.c',
  'surface/test-bvh.c',
  'world/test-round-trips.c',
  'world/test-world.c',
  'world/test-walker.c',
)
test_dependencies = [
  vol_private,
  vol_draw,
  dependency('check'),
]

executable('unit-tests', test_sources, dependencies: test_dependencies, override_options: 'optimization=1')
executable('blur', '../examples/blur.c', dependencies: vol_public)
executable('cancel', 'conformance/cancel.c', dependencies: vol_private)
executable('faults', 'io/faults.c', dependencies: vol_private, export_dynamic: true)
executable('meadow', '../examples/meadow.c', dependencies: vol_public)
executable('meshing', 'bench/meshing.c', dependencies: vol_public)
executable('player', 'bench/player.c', dependencies: vol_public)
executable('saver', 'world/saver.c', dependencies: vol_public)

fuzz_sources = files('fuzz/bundle.c', 'fuzz/targets.c', 'fuzz/use.c')
executable('replay', 'fuzz/replay.c', fuzz_sources, dependencies: vol_private)
executable('fuzzer', 'fuzz/fuzzer.c', fuzz_sources,
  dependencies: vol_private,
  link_args: '-fsanitize=fuzzer', # needs Clang
  build_by_default: false,
)

shared_library('glib-locks', 'support/glib-locks.c',
  dependencies: glib,
  override_options: 'b_sanitize=none',
  build_by_default: get_option('b_sanitize') == 'thread',
)

# Its test builds it against old headers. This target is for the linter.
shared_module('frozen', 'stable/plugin.c', dependencies: vol_public, build_by_default: false)

if get_option('gui')
  executable('empty-window', 'bench/empty-window.c',
    dependencies: [dependency('libadwaita-1'), dependency('epoxy')],
  )
  executable('monkey',
    files('gui/monkey/actions.c', 'gui/monkey/files.c', 'gui/monkey/input.c', 'gui/monkey/main.c'),
    dependencies: [gui_dependency, dependency('x11'), dependency('xtst')],
  )
endif
