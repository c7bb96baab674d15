test_that("ranef() has a row for each level and a column for each term", {
  table <- example_table(400)
  table$site <- rep_len(sprintf("s%02d", 1:10), 400)
  shifts <- seq(-1, 1, length.out = 10)
  table$y <- table$y + shifts + c(-0.5, 0.5) * table$x
  fit <- suppressWarnings(bcore(y ~ x + g + (1 + x | site), table, all_rows = TRUE, chains = 1,
                                warmup = 200, draws = 200))
  found <- ranef(fit)$site
  expect_identical(dimnames(found), list(sprintf("s%02d", 1:10), c("Intercept", "x")))
  expect_lt(max(abs(found$Intercept - mean(found$Intercept) - shifts)), 0.3)
  expect_equal(found["s03", "x"], mean(as.matrix(fit)[, "r_site[s03,x]"]))
  expect_named(coef(fit), c("Intercept", "x", "g[b]", "g[c]"))
  expect_output(print(fit), "cor_site__Intercept__x.*site has 10 levels")
})
