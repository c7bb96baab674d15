# A fit's draws, as base R, posterior and bayesplot want them.

as.matrix.bcore_fit <- function(x, ...) {
  warn_of_verdict(x$verdict)
  names <- x$result$parameters$name
  table <- job_table(home_of(x), x$job, "draws.csv", colClasses = "numeric")
  `dimnames<-`(as.matrix(table[3 + seq_along(names)]), list(NULL, names))
}

as.array.bcore_fit <- function(x, ...) {
  draws <- as.matrix(x)
  array(draws, c(nrow(draws) / x$spec$chains, x$spec$chains, ncol(draws)),
        list(iteration = NULL, chain = NULL, variable = colnames(draws)))
}

as.data.frame.bcore_fit <- function(x, ...) as.data.frame(as.matrix(x))

# Every posterior::as_draws_*() falls back on as_draws().
fit_as_draws <- function(x, ...) posterior::as_draws_array(as.array(x))

# bayesplot's long form of some columns of the chains' files.
sampler_columns <- function(object, keep) {
  do.call(rbind, lapply(seq_len(object$spec$chains), function(chain) {
    table <- job_table(home_of(object), object$job, paste0("chain-", chain, ".csv"),
                       comment.char = "#")
    table <- table[keep(names(table))]
    data.frame(Chain = chain, Iteration = seq_len(nrow(table)),
               Parameter = rep(factor(names(table), names(table)), each = nrow(table)),
               Value = unlist(table, use.names = FALSE))
  }))
}

fit_nuts_params <- function(object, pars = NULL, ...) {
  sampler_columns(object, function(names) {
    if (is.null(pars)) endsWith(names, "__") & names != "lp__" else names %in% pars
  })
}

fit_log_posterior <- function(object, ...) {
  sampler_columns(object, function(names) names == "lp__")[c("Chain", "Iteration", "Value")]
}
