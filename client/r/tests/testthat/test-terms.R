test_that("splines and their like give lm()'s coefficients", {
  table <- example_table(400)
  knots <- c(-0.5, 0.5)
  formula <- y ~ splines::ns(x, knots = knots) + cut(x, c(-Inf, 0, Inf)) + g
  fit <- bcore(formula, table, all_rows = TRUE, reference = c(g = "b"), where = "x < 1.5")
  table$g <- relevel(factor(table$g), "b")
  wanted <- summary(lm(formula, table[table$x < 1.5, ]))$coefficients
  expect_lt(max(abs(coef(fit) - wanted[, 1]) / wanted[, 2]), 0.2)
})

test_that("a summary leaves out a smooth's coefficients", {
  fit <- suppressWarnings(bcore(y ~ s(x, k = 5), example_table(200), all_rows = TRUE, chains = 1,
                                warmup = 200, draws = 200))
  expect_identical(rownames(summary(fit)$coefficients), c("Intercept", "x", "sigma", "sds_s(x)"))
  expect_output(print(fit), "s(x) is a curve", fixed = TRUE)
})
