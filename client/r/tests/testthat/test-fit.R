table <- example_table()
fit <- bcore(y ~ x + g, table)
reference <- lm(y ~ x + g, table)

test_that("the usual generics agree with lm()", {
  expect_identical(fit$verdict, "good")
  expect_like(fit, reference)
  expect_named(coef(fit), c("Intercept", "x", "g[b]", "g[c]"))
  expect_identical(fixef(fit), coef(fit))
  expect_lt(max(abs(confint(fit) - confint(reference))), 0.01)
  expect_identical(rownames(confint(fit, 2)), "x")
  expect_equal(nobs(fit), 2000)
  expect_equal(fitted(fit), fitted(reference), tolerance = 0.005)
  expect_like(update(fit, . ~ . - g), lm(y ~ x, table))
  expect_output(print(fit), "Verdict: good.*sigma")
  expect_error(ranef(fit), "no group terms")
})

test_that("predictions keep their rows' names and gaps", {
  new <- data.frame(x = c(0, NA, 1), g = "b", row.names = c("p", "q", "r"))
  expect_equal(predict(fit, new), predict(reference, new), tolerance = 0.005)
  wide <- predict(fit, new, type = "table")
  expect_lt(max(abs(wide[-2, c("q05", "q95")] -
                      predict(reference, new[-2, ], interval = "prediction", level = 0.9)[, -1])),
            0.03)
  expect_error(predict(fit, new, type = "class"), "no classes")
})

test_that("families are R's", {
  logistic <- bcore(won ~ x, table, binomial)
  by_glm <- glm(won ~ x, binomial, table)
  expect_like(logistic, by_glm)
  expect_equal(predict(logistic, table[7, ]), fitted(by_glm)[7], tolerance = 0.02)
  expect_identical(as.logical(predict(logistic, data.frame(x = c(3, NA, -3)), "class")),
                   c(TRUE, NA, FALSE))
  expect_like(bcore(count ~ x, table, "poisson"), glm(count ~ x, poisson, table))
  table$lost <- rev(table$count) + 1
  expect_like(bcore(cbind(count, lost) ~ x, table, binomial()),
              glm(cbind(count, lost) ~ x, binomial, table))
  expect_error(bcore(count ~ x, table, poisson("sqrt")), "only link = \"log\"")
  expect_error(bcore(y ~ x, table, Gamma()), "not \"inverse\"")
})

test_that("weights, subsets and outside names are found as glm() finds them", {
  z <- table$x^2
  limit <- 0.5
  expect_like(bcore(count ~ z + I(x > limit), table, poisson, weights = 1 + won, subset = g != "c"),
              glm(count ~ z + I(x > limit), poisson, table, weights = 1 + won, subset = g != "c"))
  table$n <- 3
  expect_equal(nobs(bcore(y ~ x, table, weights = n)), 6000)
})

test_that("options reach their jobs", {
  pinned <- bcore(y ~ x + g, table, chains = 2, draws = 1500, seed = 7, all_rows = TRUE,
                  levels = list(g = c("c", "b", "a")),
                  prior = list(parameters = c(x = "normal(1.5, 0.0001)")))
  expect_identical(dim(as.array(pinned)), c(1500L, 2L, 5L))
  expect_equal(coef(pinned)[["x"]], 1.5, tolerance = 0.001)
  expect_named(coef(pinned), c("Intercept", "x", "g[b]", "g[a]"))
  expect_equal(pinned$spec$seed, 7)
  expect_error(bcore(y ~ x, table, size = 10, all_rows = TRUE), "size is for a coreset")
})

test_that("posterior and bayesplot take a fit", {
  draws <- posterior::as_draws_df(fit)
  theirs <- posterior::summarise_draws(draws, "mean", "rhat")
  expect_equal(as.double(theirs$mean), summary(fit)$coefficients$mean)
  expect_equal(as.double(theirs$rhat), summary(fit)$coefficients$rhat, tolerance = 1e-6)
  expect_identical(nrow(bayesplot::mcmc_intervals_data(fit)), 5L)
  expect_s3_class(bayesplot::mcmc_nuts_energy(bayesplot::nuts_params(fit)), "ggplot")
  expect_identical(dim(bayesplot::log_posterior(fit)), c(4000L, 3L))
})

test_that("problems are conditions with the daemon's words", {
  error <- expect_error(bcore(y ~ xx, table), "xx", class = "bcore_error")
  expect_identical(error$code, "unknown_column")
  expect_error(bcore(y ~ x, table, chians = 2), "chians", class = "bcore_error")
  expect_error(bcore(y ~ x, as.matrix(table)), "must be a data frame")
  table$x[1:3] <- NA
  expect_warning(bcore(y ~ x, table), "3", class = "bcore_warning")
})

test_that("a verdict that is not good is told at every use", {
  poor <- suppressWarnings(bcore(y ~ x + g, table, size = 12, algorithm = "uniform"))
  expect_false(poor$verdict == "good")
  for (use in list(summary, coef, vcov, posterior::as_draws_df)) {
    expect_warning(use(poor), poor$verdict, class = "bcore_verdict_warning")
  }
})

test_that("a fit tries closer coresets until its verdict is good", {
  expect_identical(bcore(won ~ x * g, table, binomial(), target_kl = 1000)$verdict, "good")
})

test_that("a coreset's rows are the table's own", {
  made <- coreset(y ~ x + g, table)
  expect_identical(made$rows[names(table)], table[rownames(made$rows), ])
  expect_equal(coef(lm(y ~ x + g, made$rows, weights = .weight)), coef(reference), tolerance = 0.01)
  expect_output(print(made), "of 2,000 rows (nnls). Verdict: good", fixed = TRUE)
  expect_true("coreset.csv" %in% basename(write_files(made, withr::local_tempdir())))
})

test_that("clusters are counted from 1, under the rows' names", {
  points <- data.frame(u = table$x + 20 * table$won, row.names = rownames(table))
  found <- cluster(points, "u")
  expect_identical(rownames(found$labels), rownames(table))
  expect_equal(summary(found)[found$labels$cluster, "mean[u]"] > 10, table$won)
  expect_identical(predict(found, points[5:6, , drop = FALSE])$cluster, found$labels$cluster[5:6])
  expect_output(print(found), "2 clusters")
})
