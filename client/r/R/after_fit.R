# The jobs that judge a fit, or ask it a question, on all rows.

loo.bcore_fit <- function(x, newdata = NULL, ...) {
  made <- run_after(x, "loo", newdata, ...)
  pointwise <- label_rows(job_table(made$connection, made$job, "pointwise.csv"), made$row_labels)
  structure(c(made[c("job", "spec", "result")], made$result[c("elpd_loo", "se", "p_loo")],
              list(pareto_k = unlist(made$result$pareto_k[c("good", "bad", "very_bad")]),
                   pointwise = pointwise),
              settle(made$connection, made$job)),
            class = c("bcore_loo", "bcore_result"))
}

print.bcore_loo <- function(x, ...) {
  writeLines(c(sprintf("elpd_loo %.1f (se %.1f), p_loo %.1f.", x$elpd_loo, x$se, x$p_loo),
               paste("Pareto k:", toString(paste(count_text(x$pareto_k), names(x$pareto_k)))),
               strwrap(warning_notes(x))))
  invisible(x)
}

compare <- function(...) {
  models <- rlang::dots_list(..., .named = TRUE)
  if (length(models) < 2 || !all(vapply(models, inherits, NA, c("bcore_fit", "bcore_loo")))) {
    fail("Give two or more fits, or results of loo(), to compare.")
  }
  if (length(unique(lapply(models, function(model) home_of(model)$url))) > 1) {
    fail("Models must be on one daemon to be compared. A fit that was read back has its own.")
  }
  jobs <- vapply(models, function(model) {
    if (inherits(model, "bcore_fit")) loo(model)$job else model$job
  }, "")
  result <- run_job(home_of(models[[1]]), list(type = "compare", loo = jobs))$result
  pass_on_warnings(result)
  structure(result$models, row.names = make.unique(names(models)[match(result$models$job, jobs)]))
}

effects.bcore_fit <- function(object, variable, values = NULL, by = NULL, newdata = NULL, ...) {
  if (inherits(values, c("Date", "POSIXt", "difftime"))) values <- as_doubles(values)
  result <- run_after(object, "effects", newdata, variable = variable, values = values, by = by,
                      ...)$result
  Filter(length, among(result, c("predictions", "contrasts", "ratios", "slopes")))
}

predictive_check <- function(object, by = NULL, newdata = NULL, ...) {
  run_after(object, "predictive_check", newdata, by = by, ...)$result$statistics
}
