"""The default backend."""

from girih.solvers.wfc import Wfc


class Auto(Wfc):
    name = "auto"
