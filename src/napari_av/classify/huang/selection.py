"""Choosing features: Huang's genetic search, and the greedy searches that it is compared with."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.progress import Progress, silent
from napari_av.classify.huang.lda import CrossValidation

LEVEL = 100
GENERATIONS = 10
POPULATION = 120
_MATED = 0.5  # share of the genes in which the parents differ that they swap
_MUTATED = 0.05  # share of the selected features that are swapped for others


def genetic_search(
    validation: CrossValidation,
    *,
    level: int = LEVEL,
    generations: int = GENERATIONS,
    population: int = POPULATION,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Run the paper's algorithm 1, and return the last pool and its fitness, best first.

    Mating and mutation move as many ones as zeros, so every individual has `level` features.
    An offspring survives if it beats the pool's median, at once or after one mutation.
    """
    rng = np.random.default_rng(seed)
    pool = rng.permuted(np.tile(np.arange(validation.size) < level, (population, 1)), axis=1)
    fitness = validation.fitness(pool)
    for generation in range(generations):
        progress(f"Generation {generation + 1} of {generations}", generation / generations)
        couples = rng.permutation(len(pool))[: len(pool) // 2 * 2].reshape(-1, 2)
        offspring = np.concatenate([_mate(rng, *pool[couple]) for couple in couples])
        scores, bar = validation.fitness(offspring), np.median(fitness)
        weak = np.flatnonzero(scores <= bar)
        for index in weak:
            genes = offspring[index]
            genes ^= _balanced_choice(rng, genes, ~genes, _MUTATED)
        scores[weak] = validation.fitness(offspring[weak])
        pool = np.concatenate([pool, offspring[scores > bar]])
        fitness = np.concatenate([fitness, scores[scores > bar]])
        best = np.argsort(-fitness, kind="stable")[:population]
        pool, fitness = pool[best], fitness[best]
    return pool, fitness


def _mate(rng: np.random.Generator, mother: NDArray, father: NDArray) -> NDArray[np.bool_]:
    swapped = _balanced_choice(rng, mother & ~father, father & ~mother, _MATED)
    return np.array([mother ^ swapped, father ^ swapped])


def _balanced_choice(
    rng: np.random.Generator, ones: NDArray, zeros: NDArray, share: float
) -> NDArray:
    """Mark a share of `ones`, and as many of `zeros`."""
    count = min(int(np.ceil(share * ones.sum())), zeros.sum())
    chosen = np.zeros(len(ones), bool)
    for among in (ones, zeros):
        chosen[rng.choice(np.flatnonzero(among), count, replace=False)] = True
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
