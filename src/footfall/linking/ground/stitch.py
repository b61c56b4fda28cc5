"""The default linker: min-cost flow on the velocities in both directions, then tail swaps."""

from dataclasses import dataclass
from time import monotonic

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.config.linking import GroundConfig
from footfall.core.detections import Detections
from footfall.core.scores import log_odds, sigmoid
from footfall.linking.appearance import learn_embedding
from footfall.linking.base import NO_PAIRS, FlowLinker
from footfall.linking.chains import BoundedPaths, Chains, Paths
from footfall.linking.costs.absence import birth_costs
from footfall.linking.costs.pairwise import Graph
from footfall.linking.gating import reachable
from footfall.linking.ground.birth_map import with_birth_map
from footfall.linking.ground.flow_cost import Context, flow_costs
from footfall.linking.ground.occlusion import Occluders, occlusions
from footfall.linking.ground.pace import with_measured_speed, with_steady_velocities
from footfall.linking.ground.rest import at_rest
from footfall.linking.ground.tail_swap import is_lost, swap_tails
from footfall.linking.kalman import smooth_points
from footfall.linking.measurements import Measurements, on_floor
from footfall.solver import Bounded
from footfall.solver.oracle import Network


@dataclass(frozen=True)
class Stitch(FlowLinker):
    """A first flow gives velocities, a second gives tracks, and tail swaps improve those."""

    def link(self, detections: Detections, m: Measurements, config: TrackerConfig) -> Paths:
        """Return the paths, with the bound of the last flow.

        For a fixed number of tracks it keeps the best or, given too few, solves for that many.
        """
        began, own, m = monotonic(), config.ground, on_floor(m, detections, config.motion)
        count, by_network = len(m.odds), np.isfinite(detections.ahead).any()
        most = own.network_weight if by_network and m.period < own.slow_step else 2
        weight = min(max(m.period / own.independent_step, 1), most)
        node = log_odds(np.array(own.even_score), 0) - log_odds(sigmoid(m.odds), own.score_margin)
        # Where someone may be after a step widens as its cube, and so every link costs more.
        node, rows = weight * node - 3 * np.log(weight), np.arange(count)
        occluders = Occluders.of(detections, sigmoid(m.odds))
        node -= own.occlusion.reward * occlusions(m, occluders)
        tail, head = reachable(m, rows, rows, own.flow_gap, own)
        starts = np.searchsorted(tail, np.arange(count + 1, dtype=np.int32))
        cost, hidden = np.empty(count + len(tail)), np.full(len(tail), -1.0)
        terms = self._pairwise(Graph(detections, tail, head, m, weight, np.ones(count, bool)))

        def pose(context: Context) -> Network:
            cost[:count] = node
            flow_costs(m, context, tail, head, own, cost[count:], hidden)
            return Network(cost, context.birth, context.death, starts, tail, head)

        def refined(context: Context, tracks: Chains) -> tuple[Chains, Bounded]:
            network = pose(_with_track_velocities(m, context, tracks))
            best = self._minimise(network, terms, began)
            tracks = Chains.of(best.paths)
            context = context._replace(resting=at_rest(m, tracks, own.rest))
            sure = tracks if detections.appearance is None else _sure_tracklets(m, tracks, own)
            embedding = learn_embedding(detections.appearance, m, sure, own.appearance)
            return swap_tails(m, context, tracks, embedding, (network, terms), own), best

        context = Context(
            detections.ahead @ (1, 1j),
            detections.behind @ (1, 1j),
            *birth_costs(m, m.step, detections.inside, own.birth),
            np.interp(detections.inside, (0, own.birth.margin), (own.edge_relief, 0)),
            occluders,
            np.zeros(count, bool),
        )
        first = with_steady_velocities(m, context, own)
        tracks = Chains.of(self._minimise(pose(first), NO_PAIRS, began).paths)
        m = with_measured_speed(m, tracks)
        context = _with_crossings(m, context, detections.inside, tracks, own)
        tracks, best = refined(context, tracks)
        for _ in range(own.birth_rounds):
            if (mapped := with_birth_map(m, context, tracks, own)) is None:
                break
            tracks, best = refined(mapped, tracks)
        paths = tracks.paths
        if self.tracks is not None and self.tracks in range(len(paths) + 1):
            cheapest = np.argsort(np.bincount(tracks.owner, node[tracks.rows]), kind="stable")
            paths = [paths[k] for k in cheapest[: self.tracks]]
        elif self.tracks is not None:
            best = self._minimise(pose(context), terms, began, self.tracks)
            paths = best.paths
        elif by_network:
            paths = [path for path in paths if _support(m, path, own) >= own.least_support]
        return BoundedPaths(paths, best)


def _support(m: Measurements, path: np.ndarray, config: GroundConfig) -> float:
    """Return a path's mean score over its steps.

    A post, or the smear behind a person, repeats one faint mistake, which the flow adds up.
    """
    missed = np.minimum(np.diff(m.step[path]) - 1, np.ceil(config.counted_gap / m.period))
    return sigmoid(m.odds[path]).sum() / (len(path) + missed.sum())


def _with_crossings(
    m: Measurements, context: Context, inside: np.ndarray, tracks: Chains, config: GroundConfig
) -> Context:
    """Make a death cheap for someone who is walking out, and a birth for someone walking in."""
    depth = m._replace(
        value=np.column_stack([inside, 0.0 * inside]).astype(float), bearing=np.ones_like(m.bearing)
    )
    inwards = np.zeros(len(inside))
    inwards[tracks.rows] = smooth_points(depth, tracks)[1].real
    stride = inwards * (config.lookahead + min(m.period, 1))
    birth, death = (
        np.minimum(cost, np.interp(ahead, (0, 1), (config.walking_out, config.birth.inner)))
        for cost, ahead in ((context.birth, inside - stride), (context.death, inside + stride))
    )
    return context._replace(birth=birth, death=death)


def _with_track_velocities(m: Measurements, context: Context, tracks: Chains) -> Context:
    """Average the network's velocities with those that smoothing the tracks gives."""
    linked = (np.diff(tracks.bounds) > 1)[tracks.owner]
    rows, walked = tracks.rows[linked], smooth_points(m, tracks)[1][linked]
    ahead, behind = context.ahead.copy(), context.behind.copy()
    for own in (ahead, behind):
        own[rows] = np.where(np.isnan(own[rows]), walked, (walked + own[rows]) / 2)
    return context._replace(ahead=ahead, behind=behind)


def _sure_tracklets(m: Measurements, tracks: Chains, config: GroundConfig) -> Chains:
    """Cut the tracks wherever someone was lost, or another's next detection is close by."""
    after, rows = tracks.successors(len(m.step)), np.sort(tracks.rows)
    near = config._replace(slack=config.confusable, top_speed=0.0)
    tail, head = reachable(m, rows, rows, m.period / 2, near)
    cut = is_lost(m, after, config.lost)
    cut[tail[after[tail] != head]] = True
    return Chains.following(np.where(cut, -1, after), tracks.members(len(after)) >= 0)
