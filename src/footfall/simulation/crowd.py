"""People who come in, wander, pause, step round each other and leave."""

from dataclasses import dataclass

import numpy as np

from footfall.core.tracks import Positions

_DOORSTEP = 3.0
"""Metres outside the floor at which people appear and vanish."""
_TICKS_A_SECOND = 25


@dataclass
class _Walker:
    id: int
    place: np.ndarray
    velocity: np.ndarray
    speed: float
    goals: list[np.ndarray]
    resting_until: float = 0.0


def walk(
    floor: tuple[float, float], people: int, frames: int, fps: float, rng: np.random.Generator
) -> Positions:
    """Keep `people` walking on and around a floor that reaches from (0, 0) to `floor`."""
    size = np.array(floor)

    def spot() -> np.ndarray:
        return rng.uniform(0.08, 0.92, 2) * size

    def door() -> np.ndarray:
        place, axis = spot(), rng.integers(2)
        place[axis] = rng.choice([-_DOORSTEP, size[axis] + _DOORSTEP])
        return place

    def arrive(number: int, place: np.ndarray) -> _Walker:
        goals = [spot() for _ in range(rng.integers(2, 7))] + [door()]
        return _Walker(number, place, np.zeros(2), rng.uniform(0.8, 1.6), goals)

    walkers, count = [arrive(number, spot()) for number in range(people)], people
    ticks = int(np.ceil(_TICKS_A_SECOND / fps))
    rows = []
    for tick in range(-ticks * round(fps), frames * ticks):
        now, seconds = tick / ticks / fps, 1 / ticks / fps
        places = np.array([walker.place for walker in walkers])
        for slot, walker in enumerate(walkers):
            if tick >= 0 and tick % ticks == 0:
                rows.append((tick // ticks, walker.id, *walker.place))
            ahead, away = walker.goals[0] - walker.place, walker.place - places
            wanted = ahead / np.linalg.norm(ahead) * walker.speed * (now >= walker.resting_until)
            apart = np.linalg.norm(away, axis=1, keepdims=True) + 1e-9
            push = (away / apart * 6 * np.exp((0.5 - apart) / 0.22)).sum(0)
            # A sidestep too, or two who meet head on would stand there for ever.
            push += 0.4 * np.array([-push[1], push[0]])
            walker.velocity += ((wanted - walker.velocity) / 0.6 + push) * seconds
            walker.place = walker.place + walker.velocity * seconds
            if np.linalg.norm(ahead) < 0.7:
                walker.goals.pop(0)
                walker.resting_until = now + rng.uniform(1, 4) * (rng.random() < 0.3)
                if not walker.goals:
                    walkers[slot], count = arrive(count, door()), count + 1
    table = np.array(rows).reshape(-1, 4)
    return Positions(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2:])
