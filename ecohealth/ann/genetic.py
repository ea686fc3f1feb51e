"""The real-coded genetic algorithm that chooses a network's starting weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ecohealth.arrays import Floats

POPULATION = 30
GENERATIONS = 50
CROSSOVER = 0.3
MUTATION = 0.1


@dataclass(frozen=True)
class Evolution:
    fittest: Floats
    best_fitness: Floats
    """One value for each generation, including the random first one."""
    mean_fitness: Floats


def evolve(
    error: Callable[[Floats], float], lower: Floats, upper: Floats, rng: np.random.Generator
) -> Evolution:
    """Search within the bounds for the genes whose fitness, 1 / error, is greatest."""
    population: Floats = rng.uniform(lower, upper, (POPULATION, len(lower)))
    fitness = np.array([1 / error(genes) for genes in population])
    history = [fitness]
    for generation in range(1, GENERATIONS + 1):
        parents = rng.choice(POPULATION, POPULATION, p=fitness / fitness.sum())
        children = cross(population[parents], rng)
        children = mutate(children, lower, upper, generation / GENERATIONS, rng)
        child_fitness = fitness[parents]
        for child in np.flatnonzero((children != population[parents]).any(axis=1)):
            child_fitness[child] = 1 / error(children[child])
        elite, worst = fitness.argmax(), child_fitness.argmin()
        children[worst], child_fitness[worst] = population[elite], fitness[elite]
        population, fitness = children, child_fitness
        history.append(fitness)
    return Evolution(
        population[fitness.argmax()], np.max(history, axis=1), np.mean(history, axis=1)
    )


def cross(parents: Floats, rng: np.random.Generator) -> Floats:
    """Arithmetic crossover: in some pairs, both move toward each other by one random share."""
    first, second = parents[0::2], parents[1::2]
    shares = rng.random(len(first)) * (rng.random(len(first)) < CROSSOVER)
    shift = shares[:, None] * (second - first)
    return np.stack([first + shift, second - shift], axis=1).reshape(parents.shape)


def mutate(
    population: Floats, lower: Floats, upper: Floats, elapsed: float, rng: np.random.Generator
) -> Floats:
    """Move one gene of some individuals toward a bound. The move shrinks as `elapsed` nears 1."""
    rows = np.flatnonzero(rng.random(len(population)) < MUTATION)
    genes = rng.integers(len(lower), size=len(rows))
    bounds = np.where(rng.random(len(rows)) > 0.5, upper[genes], lower[genes])
    shares = rng.random(len(rows)) * (1 - elapsed) ** 2
    mutated = population.copy()
    mutated[rows, genes] += (bounds - population[rows, genes]) * shares
    return mutated
