"""Regimes that spread between neighbours: python samples/fields/regimes/spread.py regimes.png"""

import sys

import numpy as np
from PIL import Image

import girih

COLOURS = {"calm": "#86b45c", "contested": "#c8483c", "depleted": "#5a5248"}
# Factors against staying. They are large because a cell's neighbours hold it back.
TRANSITION = [
    [1, 20, 0],  # calm turns contested
    [0, 1, 14],  # contested land wears out
    [8, 0, 1],  # depleted land recovers
]

problem = girih.load(
    {
        "tiles": {name: {"color": colour} for name, colour in COLOURS.items()},
        "potentials": {"same": 18},
        "grid": {"size": [48, 48]},
    }
)
start = np.zeros((48, 48), int)
start[20:28, 20:28] = 1
start[23:25, 23:25] = 2
chain = girih.Chain(problem, seed=1, start=start, transition=TRANSITION)
frames = [np.pad(chain.step(10).image(4), ((0, 0), (4, 4), (0, 0))) for _ in range(5)]
Image.fromarray(np.hstack(frames)).save(sys.argv[1])
