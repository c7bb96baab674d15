# Writes function_values.txt, which test_functions.c reads: a function's name, R's value for it, and
# the arguments. Those with an L are data, and have no derivative.
# From the project's root: Rscript tests/core/model/expression/function_values.R

out <- file("tests/core/model/expression/function_values.txt", "w")
cases <- function(names, f, ...) {
  for (name in names) for (args in list(...)) {
    value <- sprintf("%.17g", as.numeric(do.call(f, as.list(args))))
    writeLines(paste(c(name, value, sapply(args, deparse)), collapse = "\t"), out)
  }
}
density <- function(name, f, ...) cases(name, function(...) f(..., log = TRUE), ...)
tails <- function(name, f, ...) {
  cases(paste0(name, "_lcdf"), function(...) f(..., log.p = TRUE), ...)
  cases(paste0(name, "_lccdf"), function(...) f(..., log.p = TRUE, lower.tail = FALSE), ...)
}

for (name in c("+", "-", "*", "/", "%%", "<", "<=", ">", ">=", "==", "!=", "pmin", "pmax")) {
  cases(name, name, c(1.7, -0.6), c(-2.2, 3))
}
for (name in c("<", "<=", ">", ">=", "==", "!=", "&", "|")) {
  cases(name, name, list(0L, 0L), list(0L, 2L), list(2L, 2L))
}
for (name in c("+", "-", "exp", "expm1", "abs", "floor", "ceiling", "round", "sin", "cos", "tan",
               "atan", "tanh", "sign", "I", "as.numeric")) {
  cases(name, name, -1.3, 2.6)
}
for (name in c("log", "log2", "log10", "log1p", "sqrt", "lgamma")) cases(name, name, 0.2, 31)
cases("!", "!", 0L, 3L)
cases(c("^", "pow"), "^", c(1.7, -0.6), list(-1.5, 3L), list(0L, 2.5))
cases("ifelse", ifelse, list(0L, 2, 3), list(5L, 2, 3))
cases("log", log, c(9, 2.5))
cases("ceil", ceiling, -1.3, 2.6)
cases("fmin", min, c(1, 2), c(3, -1, 2))
cases("fmax", max, c(1, 2), c(3, -1, 2))
cases("square", function(x) x^2, -1.3)
cases("inv", function(x) 1 / x, -1.3)
cases("log1m", function(x) log(1 - x), -2, 0.7)
cases("logit", qlogis, 0.1, 0.8)
cases("inv_logit", plogis, -800, -1.3, 2, 800)
cases("log_inv_logit", function(x) plogis(x, log.p = TRUE), -800, 0.4, 800)
cases("log1m_inv_logit", function(x) plogis(-x, log.p = TRUE), -800, 0.4, 800)
cases("log1p_exp", function(x) -plogis(-x, log.p = TRUE), -800, 0.4, 800)
cases("log1m_exp", function(x) pexp(-x, log.p = TRUE), -0.2, -4)
cases("log_sum_exp", function(...) max(...) + log(sum(exp(c(...) - max(...)))),
      c(1, 1), c(900, 899), c(-1, 0.5, 2))
cases("log_diff_exp", function(x, y) log(exp(x) - exp(y)), c(2, 1.5), c(1, -3))
cases("log_mix", function(p, x, y) log(p * exp(x) + (1 - p) * exp(y)), c(0.3, -1, -2.5))
cases("Phi", pnorm, -1.3, 2.6)
cases("std_normal_lcdf", function(x) pnorm(x, log.p = TRUE), -45, -36, -1, 6)
cases("lbeta", lbeta, c(0.5, 7))
cases("lchoose", lchoose, list(9.5, 4L))

density("std_normal_lpdf", dnorm, -1.3)
density("normal_lpdf", dnorm, c(1.2, -0.4, 2.5), c(1000, 990, 3))
density("student_t_lpdf", function(y, n, m, s, log) dt((y - m) / s, n, log = TRUE) - base::log(s),
        c(1.2, 4, -0.4, 2.5), c(-30, 0.7, 1, 0.5))
density("cauchy_lpdf", dcauchy, c(1.2, -0.4, 2.5))
density("logistic_lpdf", dlogis, c(1.2, -0.4, 2.5), c(-900, 0, 1))
cases("double_exponential_lpdf", function(y, m, s) log(dexp(abs(y - m), 1 / s) / 2),
      c(1.2, -0.4, 2.5), c(-3, 1, 0.5))
density("lognormal_lpdf", dlnorm, c(1.2, -0.4, 2.5))
density("exponential_lpdf", dexp, c(1.2, 2.5), list(0L, 2.5))
density("gamma_lpdf", dgamma, c(1.2, 0.4, 2.5), c(30, 50, 2), list(0L, 1L, 2))
cases("inv_gamma_lpdf", function(y, a, b) log(b^a / gamma(a) * y^(-a - 1) * exp(-b / y)),
      c(1.2, 3, 2.5))
density("weibull_lpdf", dweibull, c(1.2, 0.6, 2.5), c(4, 3, 2.5))
density("beta_lpdf", dbeta, c(0.3, 0.6, 2.5), list(0L, 1L, 3))
density("uniform_lpdf", dunif, c(0.3, -1, 2.5))
cases("bernoulli_lpmf", function(y, p) dbinom(y, 1, p, TRUE), list(0L, 0.3), list(1L, 0.3))
cases("bernoulli_logit_lpmf", function(y, a) dbinom(y, 1, plogis(a), TRUE),
      list(0L, 1.4), list(1L, 1.4))
density("binomial_lpmf", dbinom, list(3L, 10L, 0.4), list(0L, 4L, 0.4))
cases("binomial_logit_lpmf", function(y, n, a) dbinom(y, n, plogis(a), TRUE),
      list(3L, 10L, -0.4), list(4L, 4L, 2))
density("poisson_lpmf", dpois, list(0L, 2.5), list(40L, 31))
cases("poisson_log_lpmf", function(y, a) dpois(y, exp(a), TRUE), list(0L, -1), list(40L, 3.5))
cases("neg_binomial_2_lpmf", function(y, m, r) dnbinom(y, r, mu = m, log = TRUE),
      list(0L, 2.5, 0.7), list(12L, 8, 30))
cases("neg_binomial_2_log_lpmf", function(y, a, r) dnbinom(y, r, mu = exp(a), log = TRUE),
      list(0L, -1, 0.7), list(12L, 2, 30))
tails("normal", pnorm, c(1.2, -0.4, 2.5), c(-20, 1, 2))
tails("lognormal", plnorm, c(1.2, -0.4, 2.5))
tails("exponential", pexp, c(0.2, 0.5), c(3, 2))
tails("weibull", pweibull, c(1.2, 0.6, 2.5), c(4, 3, 2.5))
close(out)
