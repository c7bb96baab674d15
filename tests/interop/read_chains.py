"""Leaves what CmdStanPy finds in a folder's chain-N.csv in answer.json: draws, by name."""

import json

import cmdstanpy

fit = cmdstanpy.from_csv([f"chain-{chain}.csv" for chain in range(1, 5)])
with open("answer.json", "w") as file:
    json.dump({name: values.tolist() for name, values in fit.stan_variables().items()}, file)
