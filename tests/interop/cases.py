"""Models that together use every part of the exports. Their priors are tight enough to move the
posterior, and the table is small, so that a wrong prior or weight shows."""

import math
import random

from test_posterior import COLUMNS, table_of_everything

HOSTILE = 'a "b"); stop(*/ {{\u00e9}}'


def table():
    source = random.Random(2)
    records = [dict(zip(COLUMNS, row)) for row in table_of_everything(300, 1)]
    for record in records:
        record.update({"z": source.gauss(0, 1), "hours": source.uniform(1, 2),
                       "copies": source.choice([1, 2, 3]), "share": source.uniform(0.1, 0.9),
                       "site": f"s{source.randrange(6)}", "rater": source.randrange(4),
                       "shop": f"shop {source.randrange(20)}",
                       HOSTILE: source.choice(["TRUE", "it's \\ <1>\n\x1b"])})
        time = source.gammavariate(3, math.exp(0.3 * record["z"]))
        record.update({"time": time, "until": time * source.uniform(1.2, 2),
                       "entry": time * source.choice([0, 0.2, 0.6]), "event": source.randrange(2),
                       "seen": source.choice(["none", "none", "left", "right", "interval"]),
                       "grade": min(int(time / 1.5), 3), "cost": time * (source.random() < 0.7),
                       "visits": int(time ** 2 / 3) * (source.random() < 0.7)})
    return records


def regression(family, formula, priors=None, scale=0.15, standardize=True, **more):
    return {"family": family, "formula": formula, **more,
            "prior": {"scale": scale, "standardize": standardize, "parameters": priors or {}}}


# Each function of the language, where a and b are near 0. The values are weighted unequally, so
# that no two errors cancel.
OF_REALS = """exp expm1 abs sin cos atan tanh inv_logit log1p_exp std_normal_lcdf I as.numeric
    square log_inv_logit log1m_inv_logit Phi std_normal_lpdf""".split()
OF_SHARES = "log log1p sqrt lgamma inv log2 log10 log1m logit tan".split()
STEPS = "floor round sign ceil ceiling".split()
OF_PAIRS = """log_sum_exp pow fmin fmax pmin pmax log lbeta exponential_lpdf exponential_lcdf
    exponential_lccdf""".split()
OF_TRIPLES = """log_mix fmin log_sum_exp normal_lpdf cauchy_lpdf logistic_lpdf lognormal_lpdf
    double_exponential_lpdf gamma_lpdf inv_gamma_lpdf weibull_lpdf beta_lpdf normal_lcdf
    normal_lccdf lognormal_lcdf lognormal_lccdf weibull_lcdf weibull_lccdf""".split()
TERMS = [
    *(f"{name}(a + z)" for name in OF_REALS),
    *(f"{name}(share * inv_logit(a))" for name in OF_SHARES),
    *(f"a * {name}(count / 2 - 2)" for name in STEPS),
    *(f"{name}(hours, 2 * exp(b))" for name in OF_PAIRS),
    *(f"{name}(share, exp(a), hours * exp(b))" for name in OF_TRIPLES),
    *(f"b * (count {sign} 3)" for sign in ["<", "<=", ">", ">=", "==", "!=", "%%"]),
    "a * (!won)", "a * (won & z > 0)", "b * (z > 0 | hours > 1.5)", "a * (group != 'a')",
    "-a^2 + 2^-b - (a - b) / (1 + 1 / 2) * pi()", "a * (count / tries)", "lchoose(9 + a, won)",
    "log1m_exp(-exp(a + z))", "log_diff_exp(hours + exp(a), share)",
    "log_sum_exp(a, negative_infinity())", "ifelse(z > 0, a * log(z), b)",
    "ifelse(count == 0, a, ifelse(z > 0, gamma_lpdf(count, exp(a), 1), sqrt(-z * exp(b))))",
    "log_mix(inv_logit(a), log(count == 0), b)",
    "student_t_lpdf(z | 4 + exp(b), a, 1)", "uniform_lpdf(share, -exp(a), 1)",
    "bernoulli_lpmf(flag == 'yes', inv_logit(a))", "bernoulli_logit_lpmf(flag != 'yes', b)",
    "binomial_lpmf(won, tries, inv_logit(a))", "binomial_logit_lpmf(won, 8, b)",
    "binomial_logit_lpmf(tries - won, tries, a)", "poisson_lpmf(count, exp(a))",
    "poisson_log_lpmf(count + 1, b)", "neg_binomial_2_lpmf(spread, exp(a), exp(b))",
    "neg_binomial_2_log_lpmf(spread, b, exp(a))",
]

MODELS = {
    "linear": regression("linear", f"real ~ x + `{HOSTILE}` + offset(20 * z)", weights="copies",
                         priors={"Intercept": "normal(-300, 10)", "x": "student_t(30, 35, 1)",
                                 "sigma": "gamma(900, 25)"}),
    "logistic": regression("logistic", "flag ~ x * group + I(x^2)"),
    "no_intercept": regression("poisson", "count ~ 0 + group + x"),
    "poisson": regression("poisson", "count ~ z + offset(log(hours))", scale=0.03,
                          standardize=False),
    "negative_binomial": regression(
        "negative_binomial", "spread ~ x + (1 + z + hours | rater) + (1 | site)", scale=0.5,
        priors={"cor_rater": "lkj(2)", "sd_site__Intercept": "exponential(3)"}),
    "binomial": regression("binomial", "won ~ x + shop + (z || rater)", trials="tries"),
    "softmax": regression("softmax", "kind ~ x + (1 | rater)",
                          priors={"r/Intercept": "normal(1, 0.5)"}),
    "multilevel": regression("linear", "real ~ x + (1 + z | site)", scale=2.5),
    "known_errors": regression("linear", "z | se(hours) ~ (1 | site)"),
    "ordinal": regression("ordinal", "grade ~ z + shop + offset(share)",
                          priors={"threshold[2]": "normal(1, 0.2)"}),
    "ordinal_probit": regression("ordinal", "grade ~ z + (1 | rater)", link="probit"),
    "ordinal_cloglog": regression("ordinal", "grade ~ z", link="cloglog"),
    "probit": regression("logistic", "flag ~ x", link="probit"),
    "cloglog": regression("binomial", "won ~ x", trials="tries", link="cloglog"),
    "gamma": regression("gamma", "time ~ z", formulas={"shape": "~ share"}),
    "gamma_censored": regression("gamma", "time | cens(seen, until) ~ z"),
    "lognormal": regression("lognormal", "time ~ z + offset(share)"),
    "lognormal_censored": regression("lognormal", "Surv(time, event) ~ z"),
    "weibull": regression("weibull", "Surv(entry, time, event) ~ z", formulas={"shape": "~ group"}),
    "linear_censored": regression("linear", "time | cens(seen, until) ~ z",
                                  formulas={"sigma": "~ z + offset(share)"}),
    "student_t": regression("student_t", "real ~ x", priors={"nu": "gamma(2, 0.1)"}),
    "beta": regression("beta", "share ~ z", formulas={"precision": "~ x"}),
    "zero_inflated_poisson": regression("zero_inflated_poisson", "visits ~ z",
                                        priors={"zi": "beta(20, 30)"}),
    "zero_inflated_negative_binomial": regression(
        "zero_inflated_negative_binomial", "visits ~ z + (1 | rater)",
        formulas={"zi": "~ x + (1 | rater)"}, scale=0.5),
    "hurdle_poisson": regression("hurdle_poisson", "visits ~ z", formulas={"hu": "~ x"}),
    "hurdle_negative_binomial": regression("hurdle_negative_binomial", "visits ~ z"),
    "hurdle_gamma": regression("hurdle_gamma", "cost ~ z"),
    "hurdle_lognormal": regression("hurdle_lognormal", "cost ~ z"),
    "smooth": regression("poisson", "count ~ s(x) + ns(z, 2) + group", scale=1, where="share < 0.8",
                         reference={"group": "b"}, priors={"group": "flat"}),
    "gaussian": {"family": "gaussian", "columns": ["x", "real"], "prior": {"scale": 0.05}},
    "gaussian_known": {"family": "gaussian", "columns": ["x"], "variance": 9,
                       "prior": {"parameters": {"mean[x]": "logistic(9.5, 0.1)"}}},
    "gaussian_mixture": {"family": "gaussian_mixture", "columns": ["blob", "x"], "components": 2},
    "custom": {
        "family": "custom",
        "parameters": [{"name": "lambda"}, {"name": "a slope", "upper": 100},
                       {"name": "sigma", "lower": 0}, {"name": "nu", "lower": 2, "upper": 9}],
        "log_likelihood": "student_t_lpdf(real, nu, lambda + `a slope` * (x - 10), sigma)"
                          " + poisson_log_lpmf(count, lambda / 20)",
        "log_prior": "normal_lpdf(lambda, 20, 2) + normal_lpdf(`a slope`, 35, 1)"
                     " + exponential_lpdf(sigma, 1) - 50 * logit((nu - 2) / 7)^2"},
    "every_function": {
        "family": "custom", "parameters": [{"name": "a"}, {"name": "b"}],
        "log_likelihood": " + ".join(f"{1e-3 * (2 + math.sin(j)):.6f} * ({term})"
                                     for j, term in enumerate(TERMS)),
        "log_prior": "normal_lpdf(a, 0, 0.05) + normal_lpdf(b, 0, 0.05)"},
}
CORRECTED = {"logistic", "negative_binomial", "binomial", "softmax", "multilevel", "known_errors",
             "ordinal", "ordinal_probit", "weibull", "smooth", "custom"}
