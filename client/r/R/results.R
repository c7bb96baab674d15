# What all results share, and those of coresets and clusters.

new_result <- function(connection, made, class, ...) {
  result <- structure(c(made, list(...), settle(connection, made$job)),
                      class = c(class, "bcore_result"))
  pass_on_warnings(made$result)
  warn_of_verdict(result[["verdict"]])
  result
}

# Runs a job that has `object` as its `fit`, on `data` or else on the fit's own dataset.
run_after <- function(object, type, data, ...) {
  warn_of_verdict(object[["verdict"]])
  connection <- home_of(object)
  dataset <- if (!is.null(data)) dataset_of(data, connection)
  own <- object[["dataset"]] %||% object$spec$dataset
  if (is.null(data) && !still_stored(connection, own)) {
    fail("The daemon no longer has this fit's table, as after saveRDS(). Give it as `newdata`.")
  }
  made <- run_job(connection, c(list(type = type, fit = object$job, dataset = dataset$id %||% own),
                                named_options(...)))
  pass_on_warnings(made$result)
  c(made, list(connection = connection,
               row_labels = if (is.null(data)) object$row_labels else row_labels(dataset)))
}

write_files <- function(object, folder) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  paths <- file.path(folder, basename(object$result$files))
  for (i in seq_along(paths)) {
    writeBin(job_file(home_of(object), object$job, object$result$files[i], raw = FALSE), paths[i])
  }
  invisible(paths)
}

by_name <- function(table) structure(table[names(table) != "name"], row.names = table$name)

count_text <- function(count) formatC(count, format = "d", big.mark = ",")

show_result <- function(headline, table, notes, digits) {
  writeLines(c(strwrap(headline), ""))
  if (length(table)) print(table, digits = digits)
  for (note in notes) writeLines(c("", strwrap(note)))
}

warning_notes <- function(object) sprintf("Warning: %s", unlist(object$result$warnings))

summary.bcore_coreset <- function(object, ...) {
  if (length(object$result$quality$parameters)) by_name(object$result$quality$parameters)
}

print.bcore_coreset <- function(x, digits = 3, ...) {
  headline <- sprintf("A coreset of %s of %s rows (%s). %s", count_text(x$result$size),
                      count_text(x$result$rows), x$result$resolved$algorithm,
                      verdict_sentence(x$verdict))
  from_draws <- identical(x$result$quality[["parameters_from"]], "draws")
  origin <- if (from_draws) "a short NUTS run" else "the two Laplace approximations"
  told <- if (length(summary(x))) paste0("These figures are from ", origin, ".")
  show_result(headline, summary(x), c(told, warning_notes(x)), digits)
  invisible(x)
}

as.data.frame.bcore_coreset <- function(x, ...) x$rows

# R counts clusters from 1.
label_clusters <- function(table, labels) {
  table$cluster <- table$cluster + 1L
  label_rows(table, labels)
}

summary.bcore_clusters <- function(object, ...) {
  found <- object$result$clusters
  means <- do.call(rbind, found$mean)
  colnames(means) <- paste0("mean[", object$result$resolved$columns, "]")
  cbind(found[c("weight", "rows")], means)
}

print.bcore_clusters <- function(x, digits = 3, ...) {
  headline <- paste(nrow(x$result$clusters), "clusters in", count_text(x$result$rows), "rows.")
  show_result(headline, summary(x), warning_notes(x), digits)
  invisible(x)
}

predict.bcore_clusters <- function(object, newdata = NULL, ...) {
  if (is.null(newdata)) {
    return(object$labels)
  }
  made <- run_after(object, "predict", newdata, ...)
  label_clusters(job_table(made$connection, made$job, "predictions.csv"), made$row_labels)
}
