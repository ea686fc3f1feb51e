"""Neural networks: the BP network, its genetic algorithm, the fuzzy network, error measures."""
