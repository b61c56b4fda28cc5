"""The default linker: min-cost flow on the flow in both directions, then trades between tracks."""

from dataclasses import dataclass

import numpy as np

from footfall.core.detections import Detections
from footfall.core.jit import kernel
from footfall.linking.candidates import reachable
from footfall.linking.chains import Paths, follow, log_odds, neighbours
from footfall.linking.doors import cheaper_at_doors
from footfall.linking.evidence import Evidence, Prices, flow_costs
from footfall.linking.exchange import trade
from footfall.linking.looks import learn_looks
from footfall.linking.motion import Gait, as_complex, noise, smooth_along
from footfall.solver import solve

_MOST_ROUNDS = 60
_DOOR_ROUNDS = 2
_LINK_REWARD = 1.0
"""About what a link between two well-placed detections earns."""
_LEAST_FLOW_ERROR = 0.035
_LOST = 0.5
"""Seconds unseen after which a track may have picked up someone else."""
_BREAK = 2.0
_AT_THE_END = 0.3
"""Seconds from an end of the footage, or a break, in which a track may start or stop anywhere."""


@dataclass(frozen=True)
class Stitch:
    """Costs are negative log likelihoods, with positions per square metre."""

    gait: Gait = Gait()
    prices: Prices = Prices()
    even_score: float = 0.42
    """The score at which a detection is worth nothing by itself."""
    border_entry: float = 4.0
    inner_entry: float = 8.0
    walking_out: float = 3.0
    """The cost of an exit for someone who is about to cross the edge of the visible floor."""
    lookahead: float = 0.6
    """Seconds within which they must be about to."""
    fresh_step: float = 0.25
    """Seconds after which a step is a fresh look; steps closer together repeat one mistake."""
    border: float = 2.0
    """Metres from the edge of the visible floor over which an entry gets dearer."""
    short_gap: float = 2.0
    """Seconds that the flow passes link across; longer gaps are left to the trades."""
    velocity_error: float = 0.4
    """Metres a second by which the flow is wrong along an axis."""
    personal_space: float = 0.7
    """Metres within which two people might have been confused."""
    look_rate: float = 1.3
    """How many independent looks at a person a camera gives in a second."""
    memories: tuple[float, ...] = (20.0, 100.0)
    """Seconds over which looks are forgotten. A short memory finds swaps that come in pairs."""

    def __call__(self, detections: Detections) -> Paths:
        seen = self._evidence(detections)
        node = self._node_costs(detections)
        tail, head = reachable(detections, self.short_gap)

        def best_paths(known: Evidence) -> Paths:
            link = flow_costs(tail, head, known, self.velocity_error)
            return solve(node, known.entry, known.exit, tail, head, link).paths

        def refined(seen: Evidence, paths: Paths) -> Paths:
            paths = best_paths(_with_walked_velocities(seen, paths))
            if paths:
                paths = self._trades(detections, seen, paths, tail, head)
            return [  # Trades can leave stubs that no longer pay for their own entry.
                path
                for path in paths
                if (node[path] - _LINK_REWARD).sum() + seen.entry[path[0]] + seen.exit[path[-1]] < 0
            ]

        paths = best_paths(seen)
        seen = self._with_comings_and_goings(seen, detections.inside, paths)
        paths = refined(seen, paths)
        for _ in range(_DOOR_ROUNDS):
            if (with_doors := cheaper_at_doors(seen, paths)) is None:
                break
            paths = refined(with_doors, paths)
        return paths

    def _node_costs(self, detections: Detections) -> np.ndarray:
        step = np.median(np.diff(detections.times)) if len(detections.times) > 1 else 0
        weight = np.clip(step / self.fresh_step, 1, 2)
        cost = log_odds(np.array(self.even_score), 0) - log_odds(detections.score, 0.05)
        # Where someone may be after a step widens as its cube, and so every link costs more.
        return weight * cost - 3 * np.log(weight)

    def _evidence(self, detections: Detections) -> Evidence:
        depth, time = np.clip(detections.inside / self.border, 0, 1), detections.time
        dearer = (self.inner_entry - self.border_entry) * depth
        since, until = (seconds[detections.step] for seconds in _into_its_stretch(detections.times))
        return Evidence(
            time=time,
            following=np.append(detections.times[1:], np.inf)[detections.step],
            position=as_complex(detections.xy),
            variance=noise(detections, self.gait),
            ahead=as_complex(detections.ahead),
            behind=as_complex(detections.behind),
            entry=self.border_entry + dearer * (since > _AT_THE_END),
            exit=self.border_entry + dearer * (until > _AT_THE_END),
            depth=depth.astype(float),
            gait=self.gait,
            prices=self.prices,
        )

    def _with_comings_and_goings(
        self, seen: Evidence, inside: np.ndarray, paths: Paths
    ) -> Evidence:
        """Make it cheap to leave for someone who is walking out, and to enter likewise."""
        before, after = neighbours(paths, len(inside))
        _, inwards = smooth_along(
            before, after, seen.time, inside.astype(complex), seen.variance, seen.gait
        )
        stride = inwards.real * (self.lookahead + np.minimum(seen.following - seen.time, 1))
        entry, exit = (
            np.minimum(
                cost, np.interp(inside + moved, (0, 1), (self.walking_out, self.inner_entry))
            )
            for cost, moved in ((seen.entry, -stride), (seen.exit, stride))
        )
        return seen._replace(entry=entry, exit=exit)

    def _trades(
        self,
        detections: Detections,
        seen: Evidence,
        paths: Paths,
        tail: np.ndarray,
        head: np.ndarray,
    ) -> Paths:
        before, after = neighbours(paths, len(detections))
        used, step = np.sort(np.concatenate(paths)), detections.step.astype(np.int32)
        is_used = np.isin(np.arange(len(step)), used)
        nowhere = np.zeros(len(step), bool)
        direct = _useful(tail, head, step, is_used, nowhere, nowhere, is_used)
        stretches = self._sure_stretches(seen, paths, after, tail[direct], head[direct])
        looks = learn_looks(detections, stretches, self.look_rate)
        flow_error = _usual_flow_error(seen, after)

        for memory in self.memories:
            changed = is_used
            for _ in range(_MOST_ROUNDS):
                # A link over a gap can only be right where one of its tracks has a gap too.
                leaves = (after < 0) | (step[after] > step + 1)
                arrives = (before < 0) | leaves[before]
                useful = _useful(tail, head, step, is_used, leaves, arrives, changed)
                ends = used[_is_lost(seen, after)[used]]
                starts = np.union1d(used[before[used] < 0], after[ends][after[ends] >= 0])
                candidates = [
                    (tail[useful], head[useful]),
                    reachable(detections, self.prices.longest_gap, ends, starts),
                    (used, np.full(len(used), -1)),
                ]
                tails, heads = np.concatenate(candidates, 1, dtype=np.int64)
                fresh = changed[tails] | changed[heads]
                changed = trade(
                    before, after, tails[fresh], heads[fresh], seen, looks, memory, flow_error
                )
                if not changed.any():
                    break
        return follow(used[before[used] < 0], after)

    def _sure_stretches(
        self, seen: Evidence, paths: Paths, after: np.ndarray, tail: np.ndarray, head: np.ndarray
    ) -> Paths:
        """Cut the paths wherever someone was lost, or a one-step link leads to another close by."""
        doubtful = _is_lost(seen, after)
        close = np.abs(seen.position[head] - seen.position[tail]) < self.personal_space
        doubtful[tail[close & (after[tail] != head)]] = True
        cuts = (np.flatnonzero(doubtful[path[:-1]]) + 1 for path in paths)
        return [part for path, at in zip(paths, cuts, strict=True) for part in np.split(path, at)]


@kernel
def _useful(
    tail: np.ndarray,
    head: np.ndarray,
    step: np.ndarray,
    used: np.ndarray,
    leaves: np.ndarray,
    arrives: np.ndarray,
    changed: np.ndarray,
) -> np.ndarray:
    """List the links between used detections that are worth a look; most are not."""
    found, count = np.empty(len(tail), np.int64), 0
    for link in range(len(tail)):
        i, j = tail[link], head[link]
        plausible = (step[j] == step[i] + 1) | leaves[i] | arrives[j]
        found[count] = link
        count += used[i] & used[j] & plausible & (changed[i] | changed[j])
    return found[:count]


def _into_its_stretch(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each step's seconds since the footage last broke off, and until it next does."""
    gaps = np.diff(times, prepend=-np.inf, append=np.inf)
    breaks = gaps > max(_BREAK, 3 * np.median(gaps[1:-1]) if len(times) > 1 else 0)
    stretch = np.cumsum(breaks[:-1]) - 1
    return times - times[breaks[:-1]][stretch], times[breaks[1:]][stretch] - times


def _is_lost(seen: Evidence, after: np.ndarray) -> np.ndarray:
    return (after < 0) | (seen.time[after] > seen.following + _LOST)


def _with_walked_velocities(seen: Evidence, paths: Paths) -> Evidence:
    """Average the network's velocities with those that a first pass's tracks show."""
    before, after = neighbours(paths, len(seen.time))
    _, walked = smooth_along(before, after, seen.time, seen.position, seen.variance, seen.gait)
    linked = (before >= 0) | (after >= 0)

    def blended(own: np.ndarray) -> np.ndarray:
        return np.where(linked, np.where(np.isnan(own), walked, (walked + own) / 2), own)

    return seen._replace(ahead=blended(seen.ahead), behind=blended(seen.behind))


def _usual_flow_error(seen: Evidence, after: np.ndarray) -> float:
    """Return the median metres by which the flow misses a track's next step."""
    direct = (after >= 0) & (seen.time[after] == seen.following) & ~np.isnan(seen.ahead)
    expected = seen.position + (seen.time[after] - seen.time) * seen.ahead
    astray = np.abs(seen.position[after] - expected)[direct]
    return max(float(np.median(astray)), _LEAST_FLOW_ERROR) if len(astray) else 1.0
