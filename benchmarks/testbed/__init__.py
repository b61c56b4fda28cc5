"""Simulators and independent oracles, for the benchmarks and the tests alike."""
