# From a table to an answer in one call.

# Which job an option is for. Any other belongs to the model, and the daemon checks it.
coreset_options <- c("size", "target_kl", "algorithm", "max_iterations", "projection", "partition")
sampler_options <- c("method", "chains", "warmup", "draws", "target_accept", "max_depth",
                     "interval", "derived")
common_options <- c("seed", "missing")

named_options <- function(...) {
  options <- Filter(Negate(is.null), list(...))
  if (length(options) && !rlang::is_named(options)) fail("Every further option needs a name.")
  options
}

among <- function(options, names) options[names(options) %in% names]
without <- function(options, names) options[!names(options) %in% names]

# The dataset, and the fields that a coreset job and a posterior of all rows share.
prepare_job <- function(formula, data, family, options, weights, subset) {
  prepared <- prepare_model(formula, data, family, without(options, common_options), weights,
                            subset)
  dataset <- dataset_of(prepared$data)
  list(dataset = dataset,
       fields = c(list(dataset = dataset$id, model = prepared$model),
                  among(options, common_options)))
}

# Until the coreset's verdict is good: one, another at a tenth of its KL, and then all rows. More
# rows cure no fault of the chains.
sample_until_good <- function(connection, fields, chosen, sampler) {
  for (attempt in 1:2) {
    made <- run_job(connection, c(type = "coreset", algorithm = "auto", fields, chosen))
    sampled <- run_job(connection, c(sampler, coreset = made$job))
    if (identical(sampled$result$quality$verdict, "good")) {
      return(sampled)
    }
    chosen <- list(target_kl = made$spec$target_kl / 10)
  }
  run_job(connection, utils::modifyList(sampler, fields))
}

bcore <- function(formula, data, family = stats::gaussian(), ..., weights = NULL, subset = NULL,
                  all_rows = FALSE) {
  options <- named_options(...)
  chosen <- among(options, coreset_options)
  if (all_rows && length(chosen)) {
    fail(names(chosen)[1], " is for a coreset, and all_rows builds none.")
  }
  sampler <- c(list(type = "posterior"), among(options, c(sampler_options, "seed")))
  job <- prepare_job(formula, data, family, without(options, c(coreset_options, sampler_options)),
                     rlang::enquo(weights), rlang::enquo(subset))
  connection <- job$dataset$connection
  sampled <- if (all_rows) {
    run_job(connection, utils::modifyList(sampler, job$fields))
  } else if (length(without(chosen, "target_kl"))) {
    made <- run_job(connection, c(type = "coreset", job$fields, chosen))
    run_job(connection, c(sampler, coreset = made$job))
  } else {
    sample_until_good(connection, job$fields, chosen, sampler)
  }
  new_result(connection, sampled, "bcore_fit", call = match.call(),
             verdict = sampled$result[["verdict"]] %||% "unverified",
             formula = bare_formula(formula), dataset = job$dataset$id,
             row_labels = row_labels(job$dataset))
}

coreset <- function(formula, data, family = stats::gaussian(), ..., weights = NULL,
                    subset = NULL) {
  options <- named_options(...)
  job <- prepare_job(formula, data, family, without(options, coreset_options),
                     rlang::enquo(weights), rlang::enquo(subset))
  connection <- job$dataset$connection
  made <- run_job(connection, c(type = "coreset", job$fields, among(options, coreset_options)))
  rows <- if (is.null(job$dataset$data)) {
    stored_rows(job$dataset, made$job)
  } else {
    as.data.frame(job$dataset$data)[made$result$indices + 1, , drop = FALSE]
  }
  rows$.weight <- as.double(made$result$weights)
  new_result(connection, made, "bcore_coreset", verdict = made$result$quality$verdict,
             kl = made$result$quality[["kl"]], rows = rows, weights = rows$.weight)
}

cluster <- function(data, columns = NULL, ...) {
  dataset <- dataset_of(data)
  made <- run_job(dataset$connection, c(list(type = "dpmm", dataset = dataset$id,
                                             columns = columns), named_options(...)))
  labels <- job_table(dataset$connection, made$job, "labels.csv")
  new_result(dataset$connection, made, "bcore_clusters",
             labels = label_clusters(labels, row_labels(dataset)))
}
