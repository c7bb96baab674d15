table <- example_table()

test_that("levels are in R's order", {
  table$f <- factor(table$g, c("c", "unused", "a", "b"))
  fit <- bcore(y ~ x + f, table)
  expect_named(coef(fit), c("Intercept", "x", "f[a]", "f[b]"))
  expect_like(fit, lm(y ~ x + f, table))
  table$text <- c(a = "apple", b = "Zebra", c = "mango")[table$g]
  expect_like(bcore(y ~ x + text, table), lm(y ~ x + text, table))
  table$f <- C(factor(table$g), contr.sum)
  expect_warning(bcore(y ~ f, table), "contrasts of \"f\" are not used")
})

test_that("text stays text", {
  table$code <- c(a = "0117", b = "117", c = "NA")[table$g]
  table$code[1] <- NA
  expect_warning(fit <- bcore(y ~ x + code, table), "code")
  expect_named(coef(fit), c("Intercept", "x", "code[117]", "code[NA]"))
  expect_equal(nobs(fit), 1999)
  table$y <- 30 * (table$g == "c") + rnorm(2000, 0, 9)
  classes <- suppressWarnings(bcore(code ~ y + x, table, "softmax", method = "laplace"))
  new <- data.frame(y = c(60, NA), x = 0)
  expect_identical(as.character(suppressWarnings(predict(classes, new, "class"))), c("NA", NA))
})

test_that("dates, logicals and odd names survive", {
  name <- "größe, \"cm\""
  odd <- data.frame(day = as.Date("2020-01-01") + 1:2000, won = table$won, table$x)
  names(odd)[3] <- name
  odd$y <- table$y + 0.01 * (1:2000) + odd$won
  expect_like(fit <- bcore(y ~ ., odd), lm(y ~ ., odd))
  expect_true(name %in% names(coef(fit)))
  timed <- transform(odd[1:2, ], day = as.POSIXct(day), check.names = FALSE)
  names(timed) <- names(odd)
  expect_equal(predict(fit, timed), predict(fit, odd[1:2, ]))
})

test_that("64-bit integers stay apart", {
  table$id <- bit64::as.integer64("9007199254740992") + match(table$g, letters) - 1L
  fit <- bcore(y ~ x + factor(id), table)
  expect_like(fit, lm(y ~ x + g, table))
  expect_match(names(coef(fit))[3], "9007199254740993")
})

test_that("many batches make one table", {
  local_limits <- list(rows = 300, cells = 2^20, bytes = 100)
  limits <- bcore:::batch_limits
  withr::defer(assignInNamespace("batch_limits", limits, "bcore"))
  assignInNamespace("batch_limits", local_limits, "bcore")
  table$list <- as.list(1:2000)
  expect_warning(fit <- bcore(y ~ x + g, table), "\"list\" is left out")
  expect_like(fit, lm(y ~ x + g, table))
})

test_that("a table is sent once, until it changes or is deleted", {
  table$x <- table$x + 1
  first <- coreset(y ~ x, table)$spec$dataset
  expect_identical(coreset(y ~ g, table)$spec$dataset, first)
  bcore:::send(bcore:::current(), "DELETE", paste0("/v1/datasets/", first))
  second <- upload(table)
  expect_false(second$id == first)
  expect_match(rownames(coreset(y ~ x, second)$rows), "^row")
  table$x[1] <- 0
  expect_false(upload(table)$id == second$id)
})

test_that("the user's random numbers are left alone", {
  before <- .Random.seed
  connect()
  bcore(y ~ x, table)
  expect_identical(.Random.seed, before)
})

test_that("appended rows give the answer of one upload", {
  made <- coreset(y ~ x + g, upload(table[1501:2000, ], extends = table[1:1500, ]))
  expected <- coreset(y ~ x + g, table)
  expect_equal(summary(made), summary(expected))
  expect_identical(made$rows$g, expected$rows$g)
})

test_that("a broken upload goes on from its last piece", {
  table$g <- c(a = "0117", b = "117", c = "NA")[table$g]
  warned <- expect_warning(class = "bcore_warning", regexp = "after piece 2", expect_error(
    upload(list(table[1:500, ], table[501:1000, ], table[1001:2000, -1])), "'x'"
  ))
  stored <- strsplit(conditionMessage(warned), "\"")[[1]][2]
  whole <- upload(c(1000, 1500), stored, read = function(before) table[before + 1:500, ])
  made <- coreset(y ~ x + g, whole$id)
  expected <- coreset(y ~ x + g, table)
  expect_equal(summary(made), summary(expected))
  expect_identical(made$rows$g, unname(expected$rows$g))
})

test_that("blocks are read in parts no larger than asked for", {
  batches <- list(list(as.raw(1:7), as.raw(8:10)), list(as.raw(11)), list())
  read <- bcore:::block_reader(function() {
    on.exit(batches <<- batches[-1])
    batches[[1]]
  })
  expect_identical(lapply(rep(3, 6), read), lapply(list(1:3, 4:6, 7, 8:10, 11, NULL), as.raw))
})

test_that("a table with no rows is refused by the daemon", {
  expect_error(upload(table[0, ]), "no rows", class = "bcore_error")
})

test_that("a column that fails while it is sent gives its error", {
  short <- structure(list(x = c(1, 2)), class = "data.frame", row.names = 1:3)
  capture.output(type = "message", expect_error(upload(short), "fewer values"))
})
