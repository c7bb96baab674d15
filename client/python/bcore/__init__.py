"""Bayesian regression and clustering on large tables. Every number comes from the bcore daemon.

    fit = bcore.fit("y ~ x", frame, family="logistic")
    fit.verdict, fit.summary(), fit.predict(new)
"""

from .analyses import cluster, compare, coreset, fit, load, upload
from .connection import Connection, connect
from .datasets import Dataset
from .posterior import Effects, Fit, Loo
from .problems import BcoreError, BcoreWarning, DaemonError, VerdictWarning
from .results import Clusters, Coreset

__all__ = ["BcoreError", "BcoreWarning", "Clusters", "Connection", "Coreset", "DaemonError",
           "Dataset", "Effects", "Fit", "Loo", "VerdictWarning", "cluster", "compare", "connect",
           "coreset", "fit", "load", "upload"]
