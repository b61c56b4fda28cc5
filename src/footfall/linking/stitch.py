"""The default linker: min-cost flow on the flow in both directions, then trades between tracks."""

from dataclasses import dataclass

import numpy as np

from footfall.detections import Detections
from footfall.linking.candidates import reachable
from footfall.linking.chains import Paths, follow, log_odds, neighbours
from footfall.linking.exchange import Evidence, Prices, misfit, trade, unseen_cost
from footfall.linking.looks import learn_looks
from footfall.linking.motion import Gait, as_complex, noise, smooth_along
from footfall.solver import solve

_MOST_ROUNDS = 60
_LINK_REWARD = 1.0
"""About what a link between two well-placed detections earns."""
_LOST = 0.5
"""Seconds unseen after which a track may have picked up someone else."""
_AT_THE_END = 0.3
"""Seconds from either end of the footage in which a track may start or stop anywhere."""


@dataclass(frozen=True)
class Stitch:
    """Costs are negative log likelihoods, with positions per square metre."""

    gait: Gait = Gait()  # noqa: RUF009
    prices: Prices = Prices()  # noqa: RUF009
    even_score: float = 0.42
    """The score at which a detection is worth nothing by itself."""
    border_entry: float = 4.0
    inner_entry: float = 8.0
    border: float = 2.0
    """Metres from the edge of the visible floor over which an entry gets dearer."""
    short_gap: float = 2.0
    """Seconds that the flow passes link across; longer gaps are left to the trades."""
    velocity_error: float = 0.4
    passes: int = 2
    """Each pass after the first also knows the velocities of the tracks before it."""
    personal_space: float = 0.7
    """Metres within which two people might have been confused."""
    look_rate: float = 1.3
    """How many independent looks at a person a camera gives in a second."""
    memories: tuple[float, ...] = (20.0, 100.0)
    """Seconds over which looks are forgotten. A short memory finds swaps that come in pairs."""

    def __call__(self, detections: Detections) -> Paths:
        seen = self._evidence(detections)
        node = log_odds(np.array(self.even_score), 0) - log_odds(detections.score, 0.05)
        tail, head = reachable(detections, self.short_gap)
        paths = self._flow_passes(seen, node, tail, head)
        if not paths:
            return paths
        paths = self._trades(detections, seen, paths, tail, head)
        return [  # Trades can leave stubs that no longer pay for their own entry.
            path
            for path in paths
            if (node[path] - _LINK_REWARD).sum() + seen.entry[path[0]] + seen.exit[path[-1]] < 0
        ]

    def _evidence(self, detections: Detections) -> Evidence:
        depth, time = np.clip(detections.inside / self.border, 0, 1), detections.time
        dearer = (self.inner_entry - self.border_entry) * depth
        return Evidence(
            time=time,
            following=np.append(detections.times[1:], np.inf)[detections.step],
            position=as_complex(detections.xy),
            variance=noise(detections, self.gait),
            ahead=as_complex(detections.ahead),
            behind=as_complex(detections.behind),
            entry=self.border_entry + dearer * (time > detections.times[0] + _AT_THE_END),
            exit=self.border_entry + dearer * (time < detections.times[-1] - _AT_THE_END),
            depth=depth.astype(float),
            gait=self.gait,
            prices=self.prices,
        )

    def _flow_passes(
        self, seen: Evidence, node: np.ndarray, tail: np.ndarray, head: np.ndarray
    ) -> Paths:
        seconds, moved = (
            seen.time[head] - seen.time[tail],
            seen.position[head] - seen.position[tail],
        )
        jitter, unseen = seen.variance[tail] + seen.variance[head], unseen_cost(tail, head, seen)
        ahead, behind = seen.ahead, seen.behind
        paths: Paths = []
        for number in range(self.passes):
            if number:
                before, after = neighbours(paths, len(node))
                walked = smooth_along(
                    before, after, seen.time, seen.position, seen.variance, self.gait
                )[1]
                ahead, behind = (
                    np.where(
                        np.maximum(before, after) < 0,
                        own,
                        np.where(np.isnan(own), walked, (walked + own) / 2),
                    )
                    for own in (seen.ahead, seen.behind)
                )
            link = unseen.copy()
            for velocity, end in ((ahead, tail), (behind, head)):
                error = np.where(np.isnan(velocity), self.gait.speed, self.velocity_error)
                spread = jitter + (error[end] * seconds) ** 2
                astray = np.abs(moved - seconds * np.nan_to_num(velocity)[end]) ** 2 / spread
                link += (np.log(2 * np.pi * spread) + misfit(astray, 2, 8.0)) / 2
            paths = solve(node, seen.entry, seen.exit, tail, head, link).paths
        return paths

    def _trades(
        self,
        detections: Detections,
        seen: Evidence,
        paths: Paths,
        tail: np.ndarray,
        head: np.ndarray,
    ) -> Paths:
        before, after = neighbours(paths, len(detections))
        used = np.sort(np.concatenate(paths))
        near = np.isin(tail, used, kind="table") & np.isin(head, used, kind="table")
        tail, head = tail[near], head[near]
        moved, taken = seen.position[head] - seen.position[tail], after[tail] == head
        direct = detections.step[head] == detections.step[tail] + 1

        def lost() -> np.ndarray:
            return used[(after[used] < 0) | (seen.time[after[used]] > seen.following[used] + _LOST)]

        doubtful = np.zeros(len(detections), bool)
        doubtful[tail[direct & ~taken & (np.abs(moved) < self.personal_space)]] = doubtful[
            lost()
        ] = True
        stretches = [
            part
            for path in paths
            for part in np.split(path, np.flatnonzero(doubtful[path[:-1]]) + 1)
        ]
        looks = learn_looks(detections, stretches, self.look_rate)
        astray = (moved - (seen.time[head] - seen.time[tail]) * seen.ahead[tail])[direct & taken]
        astray = np.abs(astray[~np.isnan(astray)])
        flow_error = max(float(np.median(astray)), 0.035) if len(astray) else 1.0

        for memory in self.memories:
            changed = np.ones(len(detections), bool)
            for _ in range(_MOST_ROUNDS):
                # A link over a gap can only be right where one of its tracks has a gap too.
                leaves = (after < 0) | (detections.step[after] > detections.step + 1)
                arrives = (before < 0) | leaves[before]
                useful = direct | leaves[tail] | arrives[head]
                ends = lost()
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
