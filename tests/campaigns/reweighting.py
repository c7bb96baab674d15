"""The error of a custom model's coreset without the chains' noise: the draws of each posterior are
reweighted to the other, by log-likelihoods that NumPy computes from the same expression."""

import csv
import io

import numpy as np
from scipy import special, stats

DRAWS = 2500
FUNCTIONS = {
    "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "sin": np.sin, "abs": np.abs,
    "pmax": np.maximum, "ifelse": np.where, "inv_logit": special.expit,
    "log_mix": lambda w, a, b: np.logaddexp(np.log(w) + a, np.log1p(-w) + b),
    "normal_lpdf": lambda y, m, s: -((y - m) / s) ** 2 / 2 - np.log(s * np.sqrt(2 * np.pi)),
    "exponential_lpdf": lambda y, rate: np.log(rate) - rate * y,
    "double_exponential_lpdf": lambda y, m, s: -np.abs(y - m) / s - np.log(2 * s),
    "student_t_lpdf": lambda y, nu, m, s: stats.t.logpdf(y, nu, m, s),
    "weibull_lpdf": lambda t, k, s: np.log(k / s) + (k - 1) * np.log(t / s) - (t / s) ** k,
    "weibull_lccdf": lambda t, k, s: -(t / s) ** k,
    "poisson_log_lpmf": lambda y, eta: y * eta - np.exp(eta) - special.gammaln(y + 1),
    "bernoulli_logit_lpmf": lambda y, eta: y * eta - np.logaddexp(0, eta),
}


def columns_of(text):
    names, *rows = csv.reader(io.StringIO(text))
    return dict(zip(names, np.array(rows, float).T))


def quantiles(values, log_weights):
    order = np.argsort(values)
    shares = np.cumsum(special.softmax(log_weights)[order])
    return values[order][np.minimum(np.searchsorted(shares, [0.05, 0.5, 0.95]), len(values) - 1)]


def reweighted_error(table, model, coreset, true_draws, coreset_draws):
    """The largest change of a quantile, in standard deviations, over both directions."""
    columns, names = columns_of(table), [p["name"] for p in model["parameters"]]
    missing = np.ones(len(next(iter(columns.values()))))
    missing[coreset["indices"]] -= coreset["weights"]
    expression = compile(model["log_likelihood"].replace("^", "**"), "log_likelihood", "eval")
    true_draws, coreset_draws = columns_of(true_draws), columns_of(coreset_draws)
    errors = []
    for draws, sign in ((true_draws, -1), (coreset_draws, 1)):
        kept = np.column_stack([draws[name] for name in names])[::len(draws[".draw"]) // DRAWS]
        with np.errstate(all="ignore"):
            ratios = sign * np.array([
                missing @ eval(expression, {**FUNCTIONS, **columns, **dict(zip(names, theta))})
                for theta in kept])
        if not np.isfinite(ratios).all():
            return np.inf
        for name, values in zip(names, kept.T):
            sd = np.ptp(np.quantile(true_draws[name], [0.05, 0.95])) / 3.29
            errors.append(np.abs(quantiles(values, ratios) - quantiles(values, 0 * ratios)) / sd)
    return float(np.max(errors))
