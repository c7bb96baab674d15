# Writes model_matrices.txt, which test_model_matrices.c reads: a table, and R's model.matrix for
# each formula. From the project's root: Rscript tests/core/model/design/model_matrices.R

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
  "y ~ (a + b) / z", "y ~ a:b:x + a:x", "y ~ 0 + x:z + x:b"
)

out <- file("tests/core/model/design/model_matrices.txt", "w")
line <- function(...) writeLines(paste(c(...), collapse = "\t"), out)
for (name in names(d)) line(if (is.character(d[[name]])) "text" else "numbers", name, d[[name]])
for (formula in formulas) {
  line("formula", formula)
  m <- model.matrix(as.formula(formula), d)
  for (name in colnames(m)) line("term", name, signif(m[, name], 13))
}
close(out)
