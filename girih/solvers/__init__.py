"""The backends. Each is imported when it is first asked for, with the solver that it needs."""

import pkgutil
from functools import cache

from girih.errors import unknown
from girih.solvers.backend import Backend

_BUILT_IN = {
    "anneal": "girih.solvers.mcmc:Anneal",
    "asp": "girih.solvers.exact.asp:Asp",
    "auto": "girih.solvers.auto:Auto",
    "cpsat": "girih.solvers.exact.cpsat:CpSat",
    "csp": "girih.solvers.exact.csp:Csp",
    "gibbs": "girih.solvers.mcmc:Gibbs",
    "wfc": "girih.solvers.wfc:Wfc",
}


@cache
def backend_named(name: str) -> Backend:
    """A built-in backend, or one that another package offers in the group `girih.backends`."""
    known = _BUILT_IN
    if name not in known:
        from importlib.metadata import entry_points

        known = known | {point.name: point.value for point in entry_points(group="girih.backends")}
    if name not in known:
        raise unknown("backend", name, known)
    backend: Backend = pkgutil.resolve_name(known[name])()
    return backend
