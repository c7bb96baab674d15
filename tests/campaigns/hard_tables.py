"""Tables whose posteriors are far from Gaussian. Each kind is a function of a random generator
that gives the columns and the model."""

import numpy as np

KINDS = {}
ROWS = 2000


def kind(**variants):
    """Registers the function, once for each named set of arguments."""
    def register(function):
        for name, arguments in (variants or {"": ()}).items():
            KINDS[f"{function.__name__} {name}".strip()] = (
                lambda rng, arguments=arguments: function(rng, *arguments))
        return function
    return register


def expit(x):
    return (1 + np.tanh(x / 2)) / 2


def custom(log_likelihood, **starts):
    """A parameter is its start, or (start, "+") if positive, or (start, "p") if a probability.
    All but the probabilities, which are uniform, get a normal prior with a scale of 5."""
    bounds = {"": {}, "+": {"lower": 0}, "p": {"lower": 0, "upper": 1}}
    parameters, priors = [], []
    for name, value in starts.items():
        start, support = value if isinstance(value, tuple) else (value, "")
        parameters.append({"name": name, "start": start, **bounds[support]})
        priors.append(f"beta_lpdf({name}, 1, 1)" if support == "p"
                      else f"normal_lpdf({name}, 0, 5)")
    return {"family": "custom", "parameters": parameters, "log_likelihood": log_likelihood,
            "log_prior": " + ".join(priors)}


def regression(family, **fields):
    return {"family": family, "response": "y", **fields}


def normals(rng, count, rows=ROWS):
    return {f"x{j}": rng.normal(size=rows) for j in range(count)}


def events(rng, count, rows=ROWS):
    return (rng.permutation(rows) < count).astype(int)


# Mixtures

@kind(rare=(0.02, 2, 3000), rarer=(0.005, 3, 3000), close=(0.3, 1, ROWS), faint=(0.05, 1.5, ROWS),
      long=(0.005, 2, 12000))
def shifted_component(rng, share, shift, rows):
    y = rng.normal(size=rows) + shift * (rng.random(rows) < share)
    return {"y": y}, custom("log_mix(w, normal_lpdf(y, m + shift, 1), normal_lpdf(y, m, 1))",
                            m=0, shift=(shift, "+"), w=(0.2, "p"))


@kind(rare=(0.01, 5), mild=(0.1, 2))
def wider_component(rng, share, factor):
    y = rng.normal(size=ROWS) * np.where(rng.random(ROWS) < share, factor, 1)
    return {"y": y}, custom("log_mix(w, normal_lpdf(y, m, s + more), normal_lpdf(y, m, s))",
                            m=0, s=(1, "+"), more=(2, "+"), w=(0.1, "p"))


@kind()
def two_regressions(rng):
    x = rng.normal(size=ROWS)
    y = x * np.where(rng.random(ROWS) < 0.04, 2, 1) + rng.normal(size=ROWS) / 2
    return {"x": x, "y": y}, custom(
        "log_mix(w, normal_lpdf(y, (b + more) * x, s), normal_lpdf(y, b * x, s))",
        b=1, more=(1, "+"), s=(0.5, "+"), w=(0.1, "p"))


@kind()
def two_rates(rng):
    y = rng.exponential(np.where(rng.random(ROWS) < 0.1, 0.25, 1))
    return {"y": y}, custom("log_mix(w, exponential_lpdf(y, r + more), exponential_lpdf(y, r))",
                            r=(1, "+"), more=(3, "+"), w=(0.1, "p"))


@kind(low_counts=(0.3, -1.5), no_excess=(0, 0.5))
def inflated_zeros(rng, share, level):
    x = rng.normal(size=ROWS)
    y = rng.poisson(np.exp(level + x / 4)) * (rng.random(ROWS) >= share)
    return {"x": x, "y": y}, custom("log_mix(w, log(y == 0), poisson_log_lpmf(y, a + b * x))",
                                    a=0, b=0, w=(0.2, "p"))


@kind(small=(0.02, 4), overlapping=(0.3, 2.5))
def gaussian_mixture(rng, share, shift):
    y = rng.normal(size=ROWS) + shift * (rng.random(ROWS) < share)
    return {"y": y}, {"family": "gaussian_mixture", "components": 2}


@kind()
def mislabelled(rng):
    x = rng.normal(size=ROWS)
    y = rng.random(ROWS) < 0.03 + 0.94 * expit(1.5 * x)
    return {"x": x, "y": y.astype(int)}, custom(
        "log_mix(w, log(0.5), bernoulli_logit_lpmf(y, a + b * x))", a=0, b=1, w=(0.05, "p"))


# Curves

def curve(rng, x, mean, noise, expression, **starts):
    return ({"x": x, "y": mean + noise * rng.normal(size=len(x))},
            custom(f"normal_lpdf(y, {expression}, {noise})", **starts))


@kind(early=(0.3,), late=(30,))
def saturation(rng, reach):
    x = reach * rng.uniform(0.1, 1, ROWS)
    return curve(rng, x, 2 * x / (1 + x), 1, "top * x / (half + x)", top=(2, "+"), half=(1, "+"))


@kind(slow=(0.4,), fast=(8,))
def decay(rng, rate):
    x = rng.uniform(0, 3, ROWS)
    return curve(rng, x, 1 + np.exp(-rate * x), 1, "c + a * exp(-r * x)",
                 c=1, a=(1, "+"), r=(rate, "+"))


@kind()
def two_decays(rng):
    x = rng.uniform(0, 5, ROWS)
    return curve(rng, x, np.exp(-x / 2) + np.exp(-2 * x), 0.3,
                 "a * exp(-r * x) + b * exp(-(r + more) * x)",
                 a=(1, "+"), b=(1, "+"), r=(0.5, "+"), more=(1.5, "+"))


@kind(unfinished=(0, 1), steep=(3, 12))
def growth(rng, end, rate):
    x = rng.uniform(-3, end, ROWS)
    return curve(rng, x, expit(rate * x), 0.4, "top * inv_logit(r * (x - mid))",
                 top=(1, "+"), r=(rate, "+"), mid=0)


@kind()
def power_law(rng):
    x = rng.uniform(1, 3, ROWS)
    return curve(rng, x, 1 + x ** 0.5, 0.5, "c + a * x^p", c=1, a=(1, "+"), p=0.5)


@kind()
def wave(rng):
    x = rng.uniform(-3, 3, ROWS)
    return curve(rng, x, 0.25 * np.sin(2 * x), 1, "a * sin(f * x)", a=(0.3, "+"), f=(2, "+"))


@kind()
def bump(rng):
    x = rng.uniform(-4, 4, ROWS)
    return curve(rng, x, 0.6 * np.exp(-(2 * x) ** 2), 1, "a * exp(-((x - mid) / s)^2)",
                 a=(0.5, "+"), mid=0, s=(0.5, "+"))


# Rare events and heavy tails

TAILS = {"lognormal": lambda rng, rows: np.exp(2 * rng.normal(size=rows)),
         "cauchy": lambda rng, rows: rng.standard_cauchy(rows),
         "pareto": lambda rng, rows: rng.pareto(0.8, rows)}


@kind(lognormal=("lognormal", 20, 5000), cauchy=("cauchy", 10, ROWS), pareto=("pareto", 8, ROWS),
      long=("lognormal", 30, 30000))
def rare_events(rng, tail, count, rows):
    return {"x": TAILS[tail](rng, rows), "y": events(rng, count, rows)}, regression("logistic")


@kind(lognormal=("lognormal",), cauchy=("cauchy",))
def rare_counts(rng, tail):
    return ({"x": TAILS[tail](rng, ROWS), "z": TAILS[tail](rng, ROWS), "y": events(rng, 15)},
            regression("poisson"))


@kind(one=(1, 2), three=(3, 10))
def few_events(rng, count, predictors):
    return {**normals(rng, predictors), "y": events(rng, count)}, regression("logistic")


@kind(logistic=("logistic", 2.5), poisson=("poisson", 2.5), wide_prior=("logistic", 50),
      negative_binomial=("negative_binomial", 2.5))
def level_without_events(rng, family, scale):
    x, g = rng.normal(size=ROWS), rng.choice(list("abcd"), ROWS, p=[0.5, 0.44, 0.05, 0.01])
    y = (rng.random(ROWS) < expit(x - 2)) & (g < "c")
    return {"x": x, "g": g, "y": y.astype(int)}, regression(family, prior={"scale": scale})


@kind(complete=(1, 2.5), wide_prior=(1, 100), plane=(4, 10))
def separation(rng, predictors, scale):
    columns = normals(rng, predictors)
    return ({**columns, "y": (sum(columns.values()) > 0.5).astype(int)},
            regression("logistic", prior={"scale": scale}))


@kind(one=(1, 2), two=(2, 4))
def rare_class(rng, rare, predictors):
    columns = normals(rng, predictors)
    y = (rng.random(ROWS) < expit(columns["x0"])).astype(int)
    for k in range(rare):
        y[np.argsort(columns[f"x{k + 1}"])[-12::3]] = 2 + k
    return {**columns, "y": y}, regression("softmax")


@kind()
def rare_successes(rng):
    return ({"x": TAILS["lognormal"](rng, ROWS), "n": rng.integers(1, 50, ROWS),
             "y": events(rng, 6)}, regression("binomial", trials="n"))


@kind()
def mostly_censored(rng):
    x = rng.normal(size=ROWS)
    t = np.exp(4 + x / 2) * rng.weibull(1.3, ROWS)
    return {"x": x, "t": np.clip(t, 1e-3, 1), "died": (t < 1).astype(int)}, custom(
        "ifelse(died, weibull_lpdf(t, k, exp(a + b * x)), weibull_lccdf(t, k, exp(a + b * x)))",
        a=3, b=0, k=(1, "+"))


@kind()
def one_far_row(rng):
    x = rng.normal(size=ROWS)
    y = (rng.random(ROWS) < 0.5).astype(int)
    x[7] = 3000
    return {"x": x, "y": y}, regression("logistic", prior={"standardize": False})


# Weakly identified parameters

@kind(poisson=(1e6, 1), sparse=(0.5, -4))
def unknown_shape(rng, shape, level):
    x = rng.normal(size=ROWS)
    y = rng.poisson(np.exp(level + x / 3) * rng.gamma(shape, 1 / shape, ROWS))
    return {"x": x, "y": y}, regression("negative_binomial")


@kind(normal=(1000,), cauchy=(1,))
def unknown_tails(rng, nu):
    return {"y": rng.standard_t(nu, ROWS)}, custom("student_t_lpdf(y, 1 / inverse, m, s)",
                                                   inverse=(0.2, "+"), m=0, s=(1, "+"))


@kind()
def product(rng):
    x = rng.normal(size=ROWS)
    y = rng.random(ROWS) < expit(x)
    return {"x": x, "y": y.astype(int)}, custom("bernoulli_logit_lpmf(y, a * b * x)",
                                                a=(1, "+"), b=(1, "+"))


@kind()
def two_variances(rng):
    x = rng.uniform(0.5, 1.5, ROWS)
    return {"x": x, "y": rng.normal(size=ROWS) * np.sqrt(1 + x / 20)}, custom(
        "normal_lpdf(y, 0, sqrt(s^2 + t^2 * x))", s=(1, "+"), t=(0.3, "+"))


@kind()
def ceiling(rng):
    x = rng.normal(size=ROWS)
    y = rng.random(ROWS) < 0.6 * expit(x - 1.5)
    return {"x": x, "y": y.astype(int)}, custom(
        "log_mix(top, bernoulli_logit_lpmf(y, a + b * x), log(y == 0))", a=-1, b=1, top=(0.6, "p"))


@kind()
def slope_at_its_bound(rng):
    x = rng.normal(size=ROWS)
    return {"x": x, "y": rng.poisson(np.exp(-x / 30))}, custom(
        "poisson_log_lpmf(y, a + b * x)", a=0, b=(0.1, "+"))


@kind()
def heavy_tailed_prior(rng):
    x = rng.normal(size=ROWS)
    flag = events(rng, 40)
    y = (rng.random(ROWS) < expit(x)) | (flag == 1)
    return ({"x": x, "flag": flag, "y": y.astype(int)},
            regression("logistic", prior={"parameters": {"flag": "student_t(3, 0, 2.5)"}}))


# Corners

@kind()
def median(rng):
    return {"y": 3 + rng.standard_t(3, ROWS)}, custom("double_exponential_lpdf(y, m, s)",
                                                      m=0, s=(1, "+"))


@kind(middle=(0.5, ROWS), upper=(0.95, ROWS), long=(0.5, 10000))
def quantile_regression(rng, level, rows):
    x = rng.normal(size=rows)
    return {"x": x, "y": 1 + x + rng.normal(size=rows)}, custom(
        f"-abs(y - a - b * x) / 2 - ({level} - 0.5) * (y - a - b * x)", a=0, b=0)


@kind(sharp=(1,), slight=(0.35,))
def knot(rng, change):
    x = rng.uniform(-2, 2, ROWS)
    return curve(rng, x, change * np.maximum(x - 0.3, 0), 0.7, "a + b * pmax(x - k, 0)",
                 a=0, b=(0.5, "+"), k=0)


# Many levels, and group terms

def uneven_levels(rng, count, rows):
    shares = 1 / np.arange(1, count + 1) ** 1.3
    return rng.choice(count, rows, p=shares / shares.sum())


def outcomes(rng, family, link):
    return (rng.poisson(np.exp(link)) if family == "poisson"
            else (rng.random(len(link)) < expit(link)).astype(int))


@kind(logistic=("logistic", -2.5), poisson=("poisson", -2))
def rare_levels(rng, family, level):
    x, g = rng.normal(size=6000), uneven_levels(rng, 40, 6000)
    y = outcomes(rng, family, level + x / 2 + rng.normal(size=40)[g])
    return {"x": x, "g": np.char.add("g", g.astype(str)), "y": y}, regression(family)


@kind(logistic=("logistic", "y ~ x + factor(g)", -3), poisson=("poisson", "y ~ x + factor(g)", -3),
      groups=("logistic", "y ~ x + (1 | g)", -3.5))
def full_levels(rng, family, formula, level):
    """Each level has many rows and a few events, so its weights are calibrated."""
    x, g = rng.standard_t(4, 8000), rng.integers(20, size=8000)
    y = outcomes(rng, family, level + x / 4 + rng.normal(0, 0.7, 20)[g])
    return {"x": x, "g": g, "y": y}, {"family": family, "formula": formula}


@kind(lognormal=("lognormal", 0), counts=("poisson", 0.5))
def many_levels(rng, family, level):
    """No row is skewed, but together they put the posterior's mass far from its mode."""
    x, g = rng.normal(size=12_000), np.arange(12_000) % 600
    link = level + 0.3 * x + rng.normal(0, 0.3, 600)[g]
    y = rng.lognormal(link, 0.3) if family == "lognormal" else outcomes(rng, family, link)
    return {"x": x, "g": g, "y": y}, {"family": family, "formula": "y ~ x + factor(g)"}


@kind(few=("logistic", 4, 1, -1), no_spread=("logistic", 30, 0, -1),
      rare_events=("logistic", 30, 1, -5), wide_spread=("logistic", 30, 3, 0),
      many=("logistic", 200, 0.5, -1), counts=("poisson", 30, 1.5, -3))
def groups(rng, family, levels, spread, level):
    x, g = rng.normal(size=6000), uneven_levels(rng, levels, 6000)
    y = outcomes(rng, family, level + x / 2 + spread * rng.normal(size=levels)[g])
    return {"x": x, "g": g, "y": y}, {"family": family, "formula": "y ~ x + (1 | g)"}


@kind()
def group_slopes(rng):
    x, g = rng.standard_t(3, 6000), uneven_levels(rng, 12, 6000)
    y = outcomes(rng, "logistic", rng.normal(-2, 1, 12)[g] + x * rng.normal(0.5, 0.3, 12)[g])
    return {"x": x, "g": g, "y": y}, {"family": "logistic", "formula": "y ~ x + (1 + x | g)"}


@kind()
def crossed_groups(rng):
    a, b = uneven_levels(rng, 25, 6000), rng.integers(5, size=6000)
    y = outcomes(rng, "logistic", rng.normal(-3, 1, 25)[a] + rng.normal(0, 0.2, 5)[b])
    return {"a": a, "b": b, "y": y}, {"family": "logistic", "formula": "y ~ (1 | a) + (1 | b)"}
