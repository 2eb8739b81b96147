"""Every benchmark: `python -m benchmarks --help`."""

from benchmarks import (
    ablation,
    constraints,
    exact,
    features,
    godot,
    locks,
    maps,
    native,
    planted,
    play,
    scale,
    sessions,
    soft,
    spaces,
    studio,
    sturgeon,
    sweep,
)
from benchmarks.common import main

modules = native, maps, constraints, locks, ablation, planted, exact, soft, spaces, scale
modules += sessions, features, godot, play, sturgeon, studio, sweep
main([part for module in modules for part in module.PARTS])
