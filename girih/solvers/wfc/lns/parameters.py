"""Every number that tunes the search. `benchmarks/ablation.py` measures what they are worth."""


class Parameters:
    """A stall is a sweep that leaves its goal no nearer than it has been before."""

    # Sweeps
    tries_per_fault: int = 6  # for each stray component or cycle
    tries_in_vain: int = 24  # so many in a row end a sweep of a count or a route
    stalls_before_weighting: int = 2  # from then on, each stall makes its goal weigh more
    stalls_before_drifting: int = 1  # from then on, a change that gains nothing is kept too
    lost_route: int = 8  # what it weighs to lose another route: much, but it can be risked
    effort: int = 64  # nodes to follow round a change; it doubles with each stall
    effort_per_node: int = 4  # and more for each node of the fault

    # Windows
    radius_per_try: float = 0.5  # the most by which each try or stall widens a window
    radius_cycle: int = 8  # tries after which windows begin small again
    usual_stalls: int = 4  # wide windows cost more and help less, so further stalls count
    wide_odds: float = 1 / 32  # only so often
    widening: float = 1 / 8  # added to the radius when a window cannot be filled,
    narrowing: float = 1 / 16  # taken off when it can,
    most_widening: float = 4  # and the most that this comes to;
    most_widening_for_count: float = 10  # a tile may bring a whole room with it
    most_radius: int = 24
    keeping_odds: float = 0.75  # that a window's slots take their old patterns where they can
    conflicts: int = 4  # backtracks after which a window is given up,
    conflicts_per_slot: float = 0.05  # and more for its size
    size_limit: int = 16  # a window is closed in, so larger domains propagate than in a draft
    scarce_share: float = 0.01  # of a count's cells; a tile with no more is left to demands

    # The soft count that keeps the tiles of a network common
    kept_share: float = 0.75  # of their number in the draft, or in a sample that it follows
    stalls_before_settling: int = 24  # for what share there is,
    cells_per_stall: int = 128  # and one more for so many cells;
    work_per_cell: int = 10_000  # or after this much work, however slowly it still gains;
    work_per_cell_of_forest: int = 1500  # the share of a draft may be out of a forest's reach
    least_growth: int = 2  # cells added in a line; one alone would only trim each edge,
    most_growth: int = 5  # as with a row of doors
    edge_odds: float = 0.5  # that the edge is pushed out too,
    longest_edge: int = 48  # for so many cells each way,
    edge_gap: int = 4  # and past so many others

    # Moves
    tries_before_erasing: int = 3  # a stray component; stalls count as tries
    erase_odds: float = 0.25
    erased_nodes: int = 16  # the largest component to erase; it doubles with each stall
    stalls_before_largest: int = 24  # is a fault too, since pins may hold another in place
    short_loop: int = 16  # nodes; if some loops are to stay, longer ones are cut last
    cut_probes: int = 12  # places on a loop, of which the cheapest is cut
    strand_odds: float = 0.7  # that a whole strand goes,
    tight_odds: float = 0.8  # and that nothing round it is redrawn then
    new_loop_odds: float = 0.25  # where there are too few;
    island_odds: float = 0.25  # the rest are short cuts
    stride: int = 7  # cells by which a bridge is to near a route's finish,
    stride_per_try: int = 2  # less so many for each try, down to so many
    wary_odds: float = 0.5  # that it keeps a cell away from what cannot be opened
    move_finish_odds: float = 1 / 3  # where the finish is a tile
    tries_before_detours: int = 4  # then room is made beside a route that is too short,
    detour_odds: float = 0.5  # so often
    cut_widening: int = 2  # cells added to a cut when the route goes round it,
    cut_narrowing: int = 3  # by how much they are divided when it fails,
    widest_cut: int = 48  # and the most that they come to

    # Moves for a player who falls, and for targets, traps and pace
    play_radius: int = 1  # added to that of a window
    blind_odds: float = 0.25  # that a part of too easy a route is redrawn with no demand
    least_price: int = 2  # of a tile that must change,
    price_range: int = 6  # and less than so much more by chance
    setback: int = 6  # a way onward starts at most so much further from the finish, for each stall,
    leap: int = 6  # and ends at most so much nearer
    fill_odds: float = 0.25  # that a trap is filled
    move_start_odds: float = 0.25  # where it is a tile, and most of the level is out of its reach
    tries_before_removing: int = 6  # a target
    coverage: float = 0.9  # the share of a level's footholds to bring into reach with the targets,
    coverage_loss: float = 0.1  # less so much for each stall
