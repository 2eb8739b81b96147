"""Every number that tunes the annealing of maps.

Energy is in missing tiles: it costs about 1 to lack a tile that the examples have once.
"""


class Parameters:
    # Effort, in cells looked at
    work_per_cell: int = 1400
    least_work: int = 3_200_000  # small maps are the crowded ones, and can afford it
    unhurried_cells: int = 8000  # a larger level has less for each as it nears the examples,
    least_effort: float = 0.25  # down to this share
    most_work: int = 250_000_000  # a huge level has less for each cell, and ends in good time
    band_cells: int = 4096  # moves begin in so many cells in a row,
    band_work: int = 4  # which shift by one for so much work
    rounds: int = 32
    spare_rounds: int = 32  # for a level that still has faults after those
    retry_work: float = 2.0  # the factor of the work for each cell, after a first attempt
    most_attempted: int = 30_000  # cells; a larger level evens out, and has only one attempt
    attempts: int = 4  # levels to try, for one that has
    cells_per_fault: int = 4000  # at most a fault in so many cells,
    least_kinds: float = 0.75  # this share of the examples' parts,
    most_variation: float = 0.11  # counts so near to theirs,
    most_excess: float = 0.4  # and no more of a copy than this share beyond the limit

    # Schedule
    hot: float = 0.8  # the temperature of the first round,
    cooling: float = 0.93  # and its factor from round to round
    hardening: float = 1.27  # the same for the cost of a fault
    hardest: float = 45.0  # the most that this comes to before the spare rounds
    hardest_network: float = 2.5  # and ever, for a network
    layout_rounds: int = 8  # the first ones take only large patches: a shore, a street
    first_span: float = 0.75  # the side of the largest patch, as a share of the example's,
    narrowing: float = 0.84  # and its factor from round to round
    least_gain: float = 0.2  # what such a patch must gain for each cell of the largest
    most_laid_in_place: float = 0.3  # the share of the level that they may lay as in the example
    lax_rounds: int = 16  # in the first ones a move may leave illegal pairs for later moves
    erasing_round: int = 25  # what still has one by then gives way to plain ground,
    most_erased: float = 0.25  # unless that is more than this share of the level

    # Energy
    linear: float = 0.3  # the total variation, beside Hellinger's distance
    side: float = 1.5  # the counts along each side of the level,
    band: float = 2.0  # by height, in a side view,
    window: float = 0.3  # of windows,
    outline: float = 0.4  # of the shapes of each network,
    share: float = 4.0  # and of the user's shares
    unseen: float = 0.25  # a pair that the examples lack, for each layer
    common_pair: int = 4  # so many times that if each part
    common_part: int = 8  # is seen so often,
    support: float = 24.0  # and so many more for one above the other in a side view
    cut: float = 5.0  # a cell at which the border cuts a thing
    margin: float = 2.0  # a tile in the examples' blank margin, or a blank where they are solid
    last_resort: float = 10.0  # a tile of weight 0
    copied: float = 4.0  # a tile beyond the next two limits:
    most_copied: float = 0.3  # the share of rare tiles that one shifted copy explains,
    most_in_place: float = 0.4  # and of unique ones that are about where the example has them
    network: float = 25.0  # at first: a further part of what is one network in the examples,
    conflict: float = 4.0  # an illegal pair,
    miscount: float = 0.3  # a cell by which a count is missed,
    stray: float = 3.0  # a component or cycle too many,
    gap: float = 3.0  # and a step by which a route falls short
    lost_route: int = 8  # steps that a missing route counts for, besides its gap
    window_hope: float = 2.0  # the most that windows are taken to gain for each cell changed
    effort: int = 400  # nodes to follow round a change to count components

    # The odds of each kind of move; the rest erase
    at_fault: float = 0.3  # while there is one; before all the others,
    at_last_fault: float = 0.9  # and in a spare round
    linking: float = 0.4  # of those at a goal's fault, the ones that lay a straight line
    needed: float = 0.35
    bordering: float = 0.1
    aligned: float = 0.17
    shifted: float = 0.22
    cloned: float = 0.4  # a needed tile comes from the level, where it is already cut free
    anchored: float = 0.5  # it goes as far from a side as in the example
    cornered: float = 0.4  # a large patch on a side goes as far from a corner, too
    patch: float = 0.5  # a move begins with a rectangle, not a cell

    # Growing a cluster
    least_size: float = 80.0  # it is given up beyond this, over a random share
    most_size: float = 2.0  # and beyond so many times the example's
    least_loyalty: float = -0.8  # the range of a move's odds to go on copying
    most_loyalty: float = 1.5
    clearing: float = 0.5  # the odds that a move prefers plainer tiles to those that it copies
    commonest: float = 0.7  # and that a new shape begins with the commonest tile that fits
    retries: float = 6.0  # cells that may be set again,
    retries_per_cell: float = 0.12
    leftovers: float = 1.5  # and illegal pairs that may be left, in a lax round
    leftovers_per_cell: float = 0.02
