# Writes model_matrices.txt, which test_model_matrices.c reads: a table, and R's model.matrix for
# each formula. From the project's root: Rscript tests/core/model/design/model_matrices.R

library(splines)
set.seed(1)
d <- expand.grid(a = c("p", "q", "r"), b = c("u", "v"), g = c(2, 10), stringsAsFactors = FALSE)
d <- d[sample(rep(1:12, 2)), ]
d$x <- round(runif(24, 0.5, 4), 2)
d$z <- round(rnorm(24), 2)
d$`my col` <- round(rnorm(24, 100, 10))
d$y <- round(runif(24, 1, 9), 1)

formulas <- c(
  "y ~ x + a", "log(y) ~ log(x) * a + b", "y ~ a * b * z", "y ~ a:b", "y ~ x:a", "y ~ a + a:b",
  "y ~ 0 + a + b", "y ~ x + a:b - 1", "y ~ z:b + x + a - 1", "y ~ b:a + a + x", "y ~ a / x",
  "y ~ a + b %in% a", "y ~ (a + b + x)^2 - a:b", "y ~ . - z", "log(y) ~ . + x:z", "y ~ 1",
  "y ~ factor(g) * x + I(x^2)", "y ~ I(x > 2) * z + I(a == \"q\")", "y ~ x + offset(log(g))",
  "y ~ sqrt(x) + I(1/x) + log(x + 1, 2) + I((x - z) * -z) + pmax(z, 0)", "y ~ a:x + a:z + b:x",
  "y ~ (x + z):(a + b)", "y ~ -1 + x + 1", "y ~ factor(round(x) %% 2) + log(`my col`)",
  "y ~ (a + b) / z", "y ~ a:b:x + a:x", "y ~ 0 + x:z + x:b",
  "y ~ ns(x, 1) + ns(z, 2) + ns(`my col`, 3)", "y ~ ns(x, df = 4) + splines::ns(z, 7)",
  "y ~ ns(x, knots = c(3, 1.5, 3)) + ns(z, 3, Boundary.knots = c(-1, 0.5))",
  "y ~ 0 + ns(x, 4, intercept = TRUE) + ns(z, 5, intercept = T) + ns(g, 2, intercept = TRUE)",
  "y ~ bs(x) + bs(z, 6) + bs(log(`my col`), 3, degree = 1)",
  "y ~ bs(x, knots = 1:3, degree = 2) + bs(z, 5, Boundary.knots = c(-1, 0.5))",
  "y ~ poly(x, 4) + poly(z, 1) + poly(`my col`, 3, raw = TRUE)",
  "y ~ ns(x, 2) * a + b:poly(z, 2)", "y ~ poly(x, 2) * bs(z, 3) + g:poly(x, 2):b:bs(z, 3)",
  "scale(y) ~ scale(x) * b + scale(z, center = FALSE) + scale(`my col`, 100, 15)",
  "y ~ cut(x, c(0, 1.5, 2.5, 4)) + z:cut(z, c(-Inf, 0, Inf)) + cut(`my col`, 3)",
  "y ~ 0 + cut(g, c(2, 6, 10), include.lowest = TRUE) + cut(x, seq(0, 6, by = 2), right = FALSE)",
  "y ~ cut(`my col`, c(0, 100, 100.04, Inf)) + cut(z, c(-9, 0, 9), c(\"low\", \"high\"))"
)

out <- file("tests/core/model/design/model_matrices.txt", "w")
line <- function(...) writeLines(paste(c(...), collapse = "\t"), out)
for (name in names(d)) line(if (is.character(d[[name]])) "text" else "numbers", name, d[[name]])
for (formula in formulas) {
  line("formula", formula)
  frame <- suppressWarnings(model.frame(as.formula(formula), d, drop.unused.levels = TRUE))
  m <- model.matrix(terms(frame), frame)
  for (name in colnames(m)) line("term", name, signif(m[, name], 13))
}
close(out)
