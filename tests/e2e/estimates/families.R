# Writes families.json: R's estimates and standard errors on the RAND table. With R's survival and
# MASS, from the root:
#
#     Rscript tests/e2e/estimates/families.R
library(survival)

rand <- read.csv("docs/examples/randhie.csv.gz")
right <- "lncoins + disea"
on <- function(left) as.formula(paste(left, "~", right))
pairs <- function(estimates, errors, names = c("Intercept", "lncoins", "disea")) {
  stats::setNames(Map(c, unname(estimates), unname(errors)), names)
}
slopes <- function(fit, ...) pairs(coef(fit)[1:3], sqrt(diag(vcov(fit)))[1:3], ...)
case <- function(family, left, parameters, ...) {
  list(model = list(family = family, formula = paste(left, "~", right), ...),
       parameters = parameters)
}

ordinal <- function(link, method) {
  fit <- MASS::polr(on("factor(pmin(mdvis, 3))"), rand, Hess = TRUE, method = method)
  names <- c("lncoins", "disea", sprintf("threshold[%d]", 1:3))
  case("ordinal", "pmin(mdvis, 3)", pairs(c(coef(fit), fit$zeta), sqrt(diag(vcov(fit))), names),
       link = link)
}

binary <- function(link) {
  case("logistic", "I(mdvis > 0)", slopes(glm(on("I(mdvis > 0)"), binomial(link), rand)),
       link = link)
}

censored <- function(family, dist) {
  left <- "Surv(pmin(mdvis + 1, 6), mdvis < 5)"
  fit <- survival::survreg(on(left), rand, dist = dist)
  own <- if (dist == "weibull") c(shape = 1 / fit$scale) else c(sigma = fit$scale)
  case(family, left, c(slopes(fit), pairs(own, own * sqrt(vcov(fit)[4, 4]), names(own))))
}

intervals <- function() {
  left <- "Surv(ifelse(mdvis == 0, NA, mdvis), mdvis + 1, type = 'interval2')"
  fit <- survival::survreg(on(left), rand)
  case("weibull", "mdvis | cens(2 + 0 * mdvis, mdvis + 1)", slopes(fit))
}

hurdle <- function() {
  zeros <- glm(on("I(mdvis == 0)"), binomial(), rand)
  amounts <- glm(on("mdvis"), Gamma("log"), rand[rand$mdvis > 0, ])
  shape <- MASS::gamma.shape(amounts)
  errors <- sqrt(diag(summary(amounts, dispersion = 1 / shape$alpha)$cov.scaled))
  case("hurdle_gamma", "mdvis",
       c(pairs(coef(amounts), errors), pairs(shape$alpha, shape$SE, "shape"),
         slopes(zeros, paste0("hu/", c("Intercept", "lncoins", "disea")))),
       formulas = list(hu = paste("~", right)))
}

cases <- list(
  ordinal_logit = ordinal("logit", "logistic"), ordinal_probit = ordinal("probit", "probit"),
  ordinal_cloglog = ordinal("cloglog", "cloglog"), probit = binary("probit"),
  cloglog = binary("cloglog"), weibull = censored("weibull", "weibull"),
  lognormal = censored("lognormal", "lognormal"), tobit = censored("linear", "gaussian"),
  intervals = intervals(), hurdle_gamma = hurdle(),
  hurdle_poisson = case("hurdle_poisson", "mdvis",
                        slopes(mgcv::gam(list(on("mdvis"), ~1), mgcv::ziplss(), rand))),
  beta = case("beta", "I((mdvis + 1) / (mdvis + 5))",
              slopes(mgcv::gam(on("I((mdvis + 1) / (mdvis + 5))"), mgcv::betar(), rand)))
)
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(6))
writeLines(c("{", paste0("\"", names(lines), "\": ", lines, collapse = ",\n"), "}"),
           "tests/e2e/estimates/families.json")
