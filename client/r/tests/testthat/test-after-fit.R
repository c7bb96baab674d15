table <- example_table()
fit <- bcore(y ~ x + g, table)
reference <- lm(y ~ x + g, table)

test_that("loo() is near the closed form, under the rows' names", {
  found <- loo(fit)
  spread <- sigma(reference) / sqrt(1 - hatvalues(reference))
  exact <- dnorm(residuals(reference) / (1 - hatvalues(reference)), 0, spread, log = TRUE)
  expect_equal(setNames(found$pointwise$elpd_loo, rownames(found$pointwise)), exact,
               tolerance = 0.01)
  expect_output(print(found), "2,000 good")
  ranked <- compare(worse = bcore(y ~ x, table), found)
  expect_identical(rownames(ranked), c("found", "worse"))
  expect_error(compare(fit), "two or more")
})

test_that("effects and checks are data frames", {
  expect_equal(effects(fit, "x")$slopes$mean, coef(reference)[["x"]], tolerance = 0.005)
  expect_equal(effects(fit, "g", c("a", "b"))$contrasts$mean, coef(reference)[["gb"]],
               tolerance = 0.005)
  checked <- predictive_check(fit)
  expect_equal(checked$observed[checked$name == "mean"], mean(table$y))
  derived <- summary(bcore(y ~ x + g, table, derived = c(twice = "2 * x")))$derived
  expect_equal(derived["twice", "mean"], 2 * coef(fit)[["x"]])
})
