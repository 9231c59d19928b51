"""Communities whose truth is known."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earnest.simulate.community import simulate_community
    from earnest.simulate.conditions import Conditions
    from earnest.simulate.demo import demo_community
    from earnest.simulate.paper import simulate_paper
    from earnest.simulate.planting import plant
    from earnest.simulate.simulation import Simulation
    from earnest.simulate.world import PlantedSimulation

__all__ = [
    "Conditions",
    "PlantedSimulation",
    "Simulation",
    "demo_community",
    "plant",
    "simulate_community",
    "simulate_paper",
]

# Imported on first use, so that the command line can list the conditions without Polars or Numba.
_MODULES = {
    "Conditions": "conditions",
    "PlantedSimulation": "world",
    "Simulation": "simulation",
    "demo_community": "demo",
    "plant": "planting",
    "simulate_community": "community",
    "simulate_paper": "paper",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
