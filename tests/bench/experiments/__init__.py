"""The experiments of "Distributed Bayesian Coresets" (Omelyusik and Panov 2023)."""
