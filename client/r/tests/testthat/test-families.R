test_that("R's links, ordered factors and Surv mean what they do in R", {
  table <- example_table(400)
  table$high <- table$x + 2 * cos(seq_len(400)) > 0
  wanted <- summary(glm(high ~ x, binomial("probit"), table))$coefficients
  fit <- bcore(high ~ x, table, binomial("probit"), all_rows = TRUE, method = "laplace")
  expect_lt(max(abs(coef(fit) - wanted[, 1]) / wanted[, 2]), 0.2)

  levels <- c("low", "unseen", "high")
  table$grade <- ordered(ifelse(table$high, "high", "low"), levels)
  expect_warning(fit <- bcore(grade ~ x, table, "ordinal", all_rows = TRUE, target_accept = 0.95),
                 "keeps its threshold")
  expect_identical(colnames(suppressWarnings(predict(fit, table[1:2, ]))), levels)

  table$time <- exp(table$x + sin(seq_len(400)))
  fit <- bcore(survival::Surv(time, g != "a") ~ x, table, "weibull", formulas = list(shape = ~x),
               all_rows = TRUE, method = "laplace")
  found <- predict(fit, data.frame(x = 0), type = "table", times = 1)
  at_median <- predict(fit, data.frame(x = 0), type = "table", times = found$median)
  expect_true("survival[1]" %in% names(found))
  expect_equal(at_median[[grep("^survival\\[", names(at_median))]], 0.5, tolerance = 0.01)
})

test_that("a family's option that bcore lacks is refused", {
  family <- list(family = "cumulative", link = "logit", threshold = "equidistant")
  expect_error(bcore(g ~ x, example_table(50), family), "flexible")
})
