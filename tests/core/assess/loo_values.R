# Prints loo_values.txt, which test_psis.c reads: Rscript loo_values.R > loo_values.txt
# Both make the same log-likelihoods, from Lehmer's generator.

log_likelihoods <- function(draws, scale, grid) {
  state <- 1
  uniforms <- vapply(seq_len(draws), function(s) {
    state <<- (state * 48271) %% 2147483647
    state / 2147483647
  }, 0)
  z <- log(uniforms / (1 - uniforms))
  if (grid > 0) z <- floor(z * grid) / grid
  -(1 + scale * z)^2
}

for (draws in c(25, 100, 1000, 4000)) {
  for (scale in c(0.001, 0.05, 0.2, 0.5, 3)) {
    for (grid in c(0, 8)) {
      values <- matrix(log_likelihoods(draws, scale, grid))
      found <- suppressWarnings(loo::loo(values, r_eff = 1))$pointwise[1, ]
      cat(draws, scale, grid, sprintf("%.14g", found[c("elpd_loo", "p_loo", "influence_pareto_k")]))
      cat("\n")
    }
  }
}
