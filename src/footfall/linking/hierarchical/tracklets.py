"""The linker for any detector's output: min-cost flow on ever longer tracklets."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.config.linking import HierarchicalConfig, Round
from footfall.core.detections import Detections
from footfall.core.jit import kernel
from footfall.linking.appearance import learn_embedding
from footfall.linking.base import FlowLinker
from footfall.linking.chains import BoundedPaths, Chains, Paths
from footfall.linking.costs.absence import birth_costs
from footfall.linking.costs.pairwise import Graph
from footfall.linking.costs.terms import Overlap
from footfall.linking.costs.tracklet import Filters, run_filters
from footfall.linking.estimation.camera_motion import registered_again
from footfall.linking.hierarchical.links import Ends, tracklet_links
from footfall.linking.hierarchical.splitting import split_points
from footfall.linking.matching import mutual_matches
from footfall.linking.measurements import DIFFUSION, NOISE, Measurements
from footfall.solver import Search
from footfall.solver.oracle import Network, best_flow


@dataclass(frozen=True)
class Tracklets(FlowLinker):
    """Sure matches of consecutive steps make tracklets, which rounds of min-cost flow join."""

    rounds: Sequence[Round] | None = None
    """In place of those of the settings."""

    def _settings(self, config: TrackerConfig) -> HierarchicalConfig:
        return config.tracklets

    def link(self, detections: Detections, m: Measurements, config: TrackerConfig) -> Paths:
        """Return the paths of the last round, with its bound."""
        began, own, count = monotonic(), self._settings(config), len(detections)
        rounds = self.rounds or own.rounds
        after, share = mutual_matches(m, np.exp(m.odds / 3), own.match_gate, own.no_match)
        sure = Chains.following(np.where(share < config.tracklets.sure, -1, after))
        filters = Filters.empty(m, learn_embedding(detections.appearance, m, sure, own.appearance))
        after[share < own.sure] = -1
        noise, diffusion = m.motion[:, :3, NOISE], m.motion[:, :3, DIFFUSION]
        step = np.log(2 * noise**2 + diffusion**2 * m.period)
        usual = (step + np.log(2 * np.pi)).sum(1) / 2 + own.link_reward
        usual += own.point_reward * (detections.box is None)
        # The more precisely steps can be foreseen, the less likely is a newcomer just there.
        unit = (own.birth_unit - step.sum(1) / 4)[m.kind]
        birth, death = (
            unit * part for part in birth_costs(m, m.step, detections.inside, own.birth)
        )
        weight = own.detection_rate * min(m.period, own.independent_step)
        # Overlap can wait for the last round. Other terms may favour what would be dropped by then.
        thorough = not all(isinstance(term, Overlap) for term in self.terms)
        used, paid = np.zeros(count, bool), np.zeros(count)
        for number, stage in enumerate(rounds, 1):
            last = number == len(rounds)
            if last and number > 1:
                tracks = Chains.following(after, used)
                m = registered_again(m, tracks, config.camera_motion)
                after[split_points(m, tracks, own)] = -1
            worth = _worth_from(after, weight * m.odds, paid)
            least = own.revival if number > 1 else -np.inf if thorough else 0.0
            nodes = Chains.following(after, used | (worth > least))
            run_filters(m, filters, nodes, own.history)
            first, final = nodes.first, nodes.last
            ends = Ends(first, final, birth[first], death[final])
            # With its rounds, the kernel would be compiled again for each number of them.
            starts, head, link = tracklet_links(
                m, filters, ends, float(stage.gap), usual, own._replace(rounds=())
            )
            tail = np.arange(len(first), dtype=np.int32).repeat(starts[1:] - starts[:-1])
            cost = np.concatenate([-worth[first] - stage.pardon * (ends.birth + ends.death), link])
            network = Network(cost, ends.birth, ends.death, starts, tail, head)
            if last or thorough:
                # Terms see detections and their links. A tracklet's own stand or fall with it.
                member, inner = nodes.members(count), nodes.rows[after[nodes.rows] >= 0]
                tails, heads = np.append(inner, final[tail]), np.append(after[inner], first[head])
                one, other, pair = self._pairwise(
                    Graph(detections, tails, heads, m, weight, member >= 0)
                )
                variable = np.concatenate([member, member[inner], np.arange(len(first), len(cost))])
                both = (variable[one] >= 0) & (variable[other] >= 0)
                terms = variable[one[both]], variable[other[both]], pair[both]
                best = self._minimise(network, terms, began, self.tracks if last else None)
                flow = best.flow
            else:
                flow = best_flow(network)
            used[nodes.rows] = (flow.leaving != np.arange(len(first)))[nodes.owner]
            taken = flow.link[flow.link >= 0]
            tails, heads, link = final[tail[taken]], first[head[taken]], link[taken]
            kept = last | (link < 2 * stage.keep * unit[tails])
            after[tails[kept]], paid[tails] = heads[kept], link
        return BoundedPaths(Chains.following(after, used).paths, best)


@dataclass(frozen=True)
class Pairwise(Tracklets):
    """The graph of Chari et al.: one flow problem, with a node for each detection."""

    search: Search = Search(iterations=5, polish=0)

    def _settings(self, config: TrackerConfig) -> HierarchicalConfig:
        return config.pairwise


@kernel
def _worth_from(after: np.ndarray, worth: np.ndarray, paid: np.ndarray) -> np.ndarray:
    """Sum, in place, the `worth` of each chain from each detection on, less what its links paid."""
    for i in range(len(after) - 1, -1, -1):
        if after[i] >= 0:
            worth[i] += worth[after[i]] - paid[i]
    return worth
