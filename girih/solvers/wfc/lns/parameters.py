"""Every number that tunes the search. `benchmarks/ablation.py` measures what each move is worth."""


class Parameters:
    """A stall is a sweep that leaves its goal no nearer than it has been before."""

    # Sweeps
    tries_per_fault: int = 6  # for each stray component or cycle
    tries_in_vain: int = 24  # so many in a row end a sweep of a count or a route
    stalls_before_weighting: int = 2  # from then on, each stall makes its goal weigh more
    stalls_before_drifting: int = 1  # from then on, a change that gains nothing is kept too
    stalls_before_routes: int = 9  # routes cost a search for each try, so they wait for the rest
    route_drift: bool = True
    lost_route: int = 8  # what it weighs to lose another route: much, but it can be risked
    effort: int = 64  # nodes to follow round a change; it doubles with each stall
    effort_per_node: int = 4  # and more for each node of the fault

    # Windows
    radius_per_try: float = 0.5  # the most by which each try or stall widens a window
    usual_stalls: int = 4  # wide windows cost more and help less, so further stalls count
    wide_odds: float = 1 / 32  # only so often
    widening: float = 1 / 8  # added to the radius when a window cannot be filled,
    narrowing: float = 1 / 16  # taken off when it can,
    most_widening: float = 4  # and the most that this comes to
    most_radius: int = 24
    keeping_odds: float = 0.75  # that a window's slots take their old patterns where they can
    work_per_slot: int = 20  # after which a window is given up,
    propagator_work: int = 9  # and how many times more where there are propagators
    size_limit: int = 16  # a window is closed in, so larger domains propagate than in a draft

    # The share of walkable cells under `Connected`
    kept_share: float = 0.7  # of the draft's
    cell_weight: float = 1 / 16  # of each cell short of that, against one stray component
    stalls_before_settling: int = 16  # for what share there is

    # Moves
    spread_odds: float = 0.5  # that a count is changed at the edge of a patch
    longest_spread: int = 4
    redraw_odds: float = 0.25  # that a window is redrawn with no demand,
    stalls_before_redrawing: int = 3  # once a stray component has resisted
    tries_before_redrawing: int = 2  # or a route has
    longest_bridge: int = 12  # arcs demanded at once; a longer bridge is built in stages
    stride: int = 7  # cells by which a bridge is to near the finish, less 2 for each try
    tries_before_erasing: int = 3  # a stray component; stalls count as tries
    erase_odds: float = 0.25
    erased_nodes: int = 16  # the largest component to erase; it doubles with each stall
    wander: int = 2  # steps from where a cycle closes, for each try
    scarce_odds: float = 1.0
    move_finish_odds: float = 1 / 3
    shortcut_odds: float = 1.0
    detour_odds: float = 0.5  # that room is made beside a route that is too short,
    tries_before_detours: int = 4
    wall_in_odds: float = 0.5  # that a route which must not exist is cut near its finish
    widest_cut: int = 48
