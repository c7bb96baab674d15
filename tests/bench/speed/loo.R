# Times R's loo on a logistic fit: Rscript loo.R FOLDER ROWS DRAWS
# FOLDER has the design, the response and the draws as doubles, and gets the pointwise values.

arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[2])
draws <- as.integer(arguments[3])
read <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}

eta <- matrix(read("draws"), draws, byrow = TRUE) %*% matrix(read("design"), ncol = rows)
log_likelihoods <- plogis(eta * rep(2 * read("response") - 1, each = draws), log.p = TRUE)
rm(eta)
seconds <- system.time(found <- loo::loo(log_likelihoods, r_eff = rep(1, rows), cores = 1))
writeBin(as.vector(found$pointwise[, c("elpd_loo", "influence_pareto_k")]),
         file.path(arguments[1], "pointwise"))
cat(seconds[["user.self"]] + seconds[["sys.self"]])
