"""Choosing features: Huang's genetic search, and the greedy searches that it is compared with."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from napari_av.base.progress import Progress, silent
from napari_av.classify.huang.lda import CrossValidation
from napari_av.settings import Frozen

LEVEL = 100
_FIRST_LEVELS = (0.2, 2.0)  # of the preferred level: 20 to 200, as in the paper's figure 9
_LEVEL_COST = 0.03  # in fitness, of having twice the preferred number of features, or none


class Search(Frozen):
    """The parameters of the genetic search. The three shares have the paper's names."""

    level: int = Field(LEVEL, ge=1, le=455, description="The preferred number of features.")
    population: int = Field(120, ge=2, le=10_000)
    generations: int = Field(50, ge=1, description="It stops after so many.")
    target_fitness: float = Field(1, gt=0, le=1, description="Or when the pool's mean is this.")
    p_mate: float = Field(0.5, gt=0, lt=1, description="Share of differing genes that are swapped.")
    p_pres: float = Field(0.5, gt=0, lt=1, description="Share of ones in what a mother gives.")
    p_mute: float = Field(0.02, gt=0, lt=1, description="Share of all genes that a mutation flips.")
    constant_cost: float = Field(0.05, ge=0, le=1, description="See `CrossValidation`.")


class Pool(NamedTuple):
    genes: NDArray[np.bool_]  # (individual, feature), the best individual first
    fitness: NDArray[np.float64]
    history: list[float]  # the mean fitness at first, and after each generation


def genetic_search(
    validation: CrossValidation, search: Search, *, seed: int = 0, progress: Progress = silent
) -> Pool:
    """Run the paper's algorithm 1, and return the last pool.

    An offspring survives if its merit beats the pool's median, at once or after one mutation.
    Merit is fitness, less a cost for straying from the preferred level.
    """

    def merit(genes: NDArray, fitness: NDArray) -> NDArray:
        return fitness - _LEVEL_COST * np.abs(genes.sum(axis=1) / search.level - 1)

    def fittest(genes: NDArray, fitness: NDArray) -> tuple[NDArray, NDArray]:
        # Copies would crowd out the variety that mating needs.
        distinct = np.unique(np.packbits(genes, axis=1), axis=0, return_index=True)[1]
        order = np.argsort(-merit(genes, fitness)[distinct], kind="stable")
        best = distinct[order[: search.population]]
        return genes[best], fitness[best]

    rng = np.random.default_rng(seed)
    levels = search.level * np.linspace(*_FIRST_LEVELS, search.population)
    pool = rng.permuted(np.arange(validation.size) < levels[:, None], axis=1)
    pool, fitness = fittest(pool, validation.fitness(pool))
    history = [float(fitness.mean())]
    for generation in range(search.generations):
        if history[-1] >= search.target_fitness or len(pool) < 2:
            break
        progress(f"Generation {generation + 1}", generation / search.generations)
        couples = rng.permutation(len(pool))[: len(pool) // 2 * 2].reshape(-1, 2)
        offspring = np.concatenate([mate(pool[i], pool[j], search, rng) for i, j in couples])
        scores, bar = validation.fitness(offspring), np.median(merit(pool, fitness))
        weak = np.flatnonzero(merit(offspring, scores) <= bar)
        for index in weak:
            offspring[index] = mutate(offspring[index], search, rng)
        scores[weak] = validation.fitness(offspring[weak])
        alive = merit(offspring, scores) > bar
        pool, fitness = fittest(
            np.concatenate([pool, offspring[alive]]), np.concatenate([fitness, scores[alive]])
        )
        history.append(float(fitness.mean()))
    return Pool(pool, fitness, history)


def mate(
    mother: NDArray[np.bool_], father: NDArray[np.bool_], search: Search, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Two offspring. Only genes in which the parents differ are worth swapping."""
    count = search.p_mate * np.count_nonzero(mother != father)
    ones = _choose(mother & ~father, round(search.p_pres * count), rng)
    zeros = _choose(father & ~mother, round((1 - search.p_pres) * count), rng)
    swapped = ones | zeros
    return np.array([mother ^ swapped, father ^ swapped])


def mutate(genes: NDArray[np.bool_], search: Search, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Flip some genes, with ones and zeros in the numbers that lead toward the preferred level."""
    count = max(2, round(search.p_mute * len(genes)))
    surplus = int(genes.sum()) - search.level
    dropped = int(np.clip((count + surplus) // 2, 0, count))
    added = int(np.clip(dropped - surplus, 0, count))
    return genes ^ (_choose(genes, dropped, rng) | _choose(~genes, added, rng))


def _choose(among: NDArray[np.bool_], count: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Mark `count` of the marked genes at random, or all of them if they are fewer."""
    chosen = np.zeros(len(among), bool)
    chosen[rng.permutation(np.flatnonzero(among))[:count]] = True
    return chosen


def greedy_search(
    validation: CrossValidation, *, forward: bool, level: int = LEVEL, progress: Progress = silent
) -> NDArray[np.bool_]:
    """Add (or drop) the feature that leaves the best fitness, until `level` are selected."""
    selected = np.full(validation.size, not forward)
    steps = level if forward else validation.size - level
    for step in range(steps):
        progress(f"Greedy step {step + 1} of {steps}", step / steps)
        candidates = np.flatnonzero(selected != forward)
        scores = validation.accuracy(neighbor_weights(validation, selected, forward=forward))
        scores += validation.costs[candidates] * (-1 if forward else 1)
        selected[candidates[scores.argmax()]] = forward
    return selected


def neighbor_weights(validation: CrossValidation, selected: NDArray, *, forward: bool) -> NDArray:
    """The discriminants of all subsets with one feature more (or less), by rank-one updates."""
    inside, outside = np.flatnonzero(selected), np.flatnonzero(~selected)
    covariance, weights = validation.covariance, validation.weights(inside)
    inverse = np.linalg.inv(covariance[:, inside[:, None], inside])
    directions = np.zeros((len(weights), len(outside if forward else inside), validation.size))
    if forward:
        directions[..., inside] = -covariance[:, outside[:, None], inside] @ inverse
        directions[:, np.arange(len(outside)), outside] = 1
        variance = (directions * covariance[:, outside]).sum(axis=2)
        amounts = (directions @ validation.difference[..., None])[..., 0] / variance
    else:
        directions[..., inside] = inverse
        amounts = -weights[:, inside] / np.diagonal(inverse, axis1=1, axis2=2)
    return (weights[:, None] + amounts[..., None] * directions).transpose(1, 0, 2)
