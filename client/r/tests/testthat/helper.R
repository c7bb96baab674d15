# y is 1 + 2 x, and 3 more in group "b", with noise of sd 0.5.
example_table <- function(rows = 2000) {
  set.seed(1)
  table <- data.frame(x = rnorm(rows), g = sample(c("a", "b", "c"), rows, TRUE),
                      row.names = paste0("row", seq_len(rows)))
  table$y <- 1 + 2 * table$x + 3 * (table$g == "b") + rnorm(rows, sd = 0.5)
  table$won <- runif(rows) < plogis(table$x)
  table$count <- rpois(rows, exp(0.3 * table$x))
  table
}

# The default priors are weak, so glm()'s estimates lie well within the posterior.
expect_like <- function(fit, reference) {
  errors <- sqrt(diag(vcov(reference)))
  testthat::expect_length(coef(fit), length(errors))
  testthat::expect_lt(max(abs(coef(fit) - coef(reference)) / errors), 0.4)
  testthat::expect_lt(max(abs(sqrt(diag(vcov(fit))) / errors - 1)), 0.15)
}
