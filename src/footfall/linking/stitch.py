"""The default linker: min-cost flow on the flow in both directions, then trades between tracks."""

from dataclasses import dataclass

import numpy as np

from footfall.detections import Detections
from footfall.linking.candidates import reachable
from footfall.linking.chains import Paths, follow, log_odds, neighbours
from footfall.linking.exchange import Evidence, trade
from footfall.linking.looks import learn_looks
from footfall.linking.motion import Gait, as_complex, noise, smooth_along
from footfall.solver import solve

_MOST_ROUNDS = 60


@dataclass(frozen=True)
class Stitch:
    """Costs are negative log likelihoods, with positions per square metre."""

    gait: Gait = Gait()  # noqa: RUF009
    even_score: float = 0.3
    """The score at which a detection is worth nothing by itself."""
    border_entry: float = 4.0
    inner_entry: float = 9.0
    border: float = 1.5
    """Metres from the edge of the visible floor over which an entry gets dearer."""
    short_gap: float = 1.5
    longest_gap: float = 10.0
    gap_cost: float = 2.0
    gap_rate: float = 1.5
    velocity_error: float = 0.4
    flow_weight: float = 0.5
    personal_space: float = 0.7
    look_rate: float = 1.0
    """How many independent looks at a person a camera gives in a second."""
    memories: tuple[float, ...] = (20.0, 100.0)
    passes: int = 2

    def __call__(self, detections: Detections) -> Paths:
        time, count = detections.time, len(detections)
        position, variance = as_complex(detections.xy), noise(detections.score, self.gait)
        flow = as_complex(detections.ahead), as_complex(detections.behind)
        following = np.append(detections.times[1:], np.inf)[detections.step]
        depth = np.clip(detections.inside / self.border, 0, 1)
        entry, exit = (
            self.border_entry + (self.inner_entry - self.border_entry) * depth * (np.abs(time - end) > 0.3)
            for end in detections.times[[0, -1]]
        )
        node = log_odds(np.array(self.even_score), 0) - log_odds(detections.score, 0.05)
        tail, head = reachable(detections, self.short_gap)
        seconds, moved = time[head] - time[tail], position[head] - position[tail]
        skipped = time[head] - following[tail]
        unseen = (skipped > 1e-6) * (self.gap_cost + self.gap_rate * np.log1p(np.maximum(skipped, 0) / 0.5))

        ahead, behind = flow
        for _ in range(self.passes):
            link = unseen.copy()
            for velocity in (ahead[tail], behind[head]):
                error = np.where(np.isnan(velocity), self.gait.speed, self.velocity_error)
                spread = variance[tail] + variance[head] + (error * seconds) ** 2
                astray = np.abs(moved - seconds * np.nan_to_num(velocity)) ** 2 / spread
                link += (np.log(2 * np.pi * spread) + 5 * np.log1p(astray / 8)) / 2
            paths = solve(node, entry, exit, tail, head, link).paths
            before, after = neighbours(paths, count)
            linked = (before >= 0) | (after >= 0)
            walking = smooth_along(before, after, time, position, variance, self.gait)[1]
            ahead, behind = (
                np.where(linked, np.where(np.isnan(own), walking, (walking + own) / 2), own) for own in flow
            )
        if not paths:
            return paths

        used = np.sort(np.concatenate(paths))
        is_used = np.isin(np.arange(count), used)
        near = is_used[tail] & is_used[head]
        taken = after[tail] == head
        rival = near & ~taken & (skipped <= 1e-6) & (np.abs(moved) < self.personal_space)
        doubtful = np.zeros(count, bool)
        doubtful[tail[rival]] = True
        doubtful[tail[taken & (skipped > 0.5)]] = True
        stretches = [
            part for path in paths for part in np.split(path, np.flatnonzero(doubtful[path]) + 1) if len(part)
        ]
        traits, weight, spread = learn_looks(detections, stretches)
        step = np.median(np.diff(detections.times)) if len(detections.times) > 1 else 1.0
        steady = taken & (skipped <= 1e-6)
        astray = np.abs(moved - seconds * flow[0][tail])[steady] ** 2
        astray = astray[~np.isnan(astray)]
        flow_variance = max(np.median(astray) / 1.386, 0.03**2) if len(astray) else 1.0
        tail, head = tail[near], head[near]
        for memory in self.memories:
            seen = Evidence(
                time, following, position, variance, *flow, entry, exit, 0.3 + 0.7 * depth,
                traits, weight * min(self.look_rate * step, 1), spread, self.gait, memory,
                flow_variance, self.flow_weight, self.gap_cost, self.gap_rate, self.longest_gap,
            )  # fmt: skip
            for _ in range(_MOST_ROUNDS):
                ends, starts = used[after[used] < 0], used[before[used] < 0]
                lost = used[time[after[used]] > following[used] + 0.5]
                ends, starts = np.union1d(ends, lost), np.union1d(starts, after[lost])
                candidates = [
                    (tail, head),
                    reachable(detections, self.longest_gap, ends, used),
                    reachable(detections, self.longest_gap, used, starts),
                    (used, np.full(len(used), -1)),
                ]
                if not trade(before, after, *map(np.concatenate, zip(*candidates, strict=True)), seen):
                    break
        paths = follow(used[before[used] < 0], after)
        return [path for path in paths if node[path].sum() - len(path) + entry[path[0]] + exit[path[-1]] < 0]
