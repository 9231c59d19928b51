"""Communities whose truth is known."""

from typing import TYPE_CHECKING

from earnest.lazy import exports

if TYPE_CHECKING:
    from earnest.simulate.community import simulate_community as simulate_community
    from earnest.simulate.conditions import Conditions as Conditions
    from earnest.simulate.demo import demo_community as demo_community
    from earnest.simulate.paper import simulate_paper as simulate_paper
    from earnest.simulate.planting import plant as plant
    from earnest.simulate.simulation import Simulation as Simulation
    from earnest.simulate.trial import simulate_trial as simulate_trial
    from earnest.simulate.world import PlantedSimulation as PlantedSimulation

_MODULES = {
    "Conditions": "conditions",
    "PlantedSimulation": "world",
    "Simulation": "simulation",
    "demo_community": "demo",
    "plant": "planting",
    "simulate_community": "community",
    "simulate_paper": "paper",
    "simulate_trial": "trial",
}
__all__ = [*_MODULES]
__getattr__ = exports(__name__, _MODULES)
