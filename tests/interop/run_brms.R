# Runs brms.R as it is, on RStan, and leaves its draws in answer.json.
#
#     Rscript run_brms.R CACHE
#
# Each compiled model is kept in the folder CACHE, and the chains are shorter than brms's own.
cache <- commandArgs(trailingOnly = TRUE)[1]
dir.create(cache, showWarnings = FALSE)

# Debian's BH package holds no headers.
invisible(rstan::rstan_options(boost_lib = "/usr/include"))

compile <- rstan::stan_model
compile_once <- function(model_code, ...) {
  code <- tempfile()
  writeLines(model_code, code)
  kept <- file.path(cache, paste0("brms_", tools::md5sum(code), ".rds"))
  if (file.exists(kept)) {
    return(readRDS(kept))
  }
  model <- compile(model_code = model_code, ...)
  saveRDS(model, kept)
  model
}
assignInNamespace("stan_model", compile_once, "rstan")
brm <- function(...) brms::brm(..., chains = 2, warmup = 300, iter = 1500)

source("brms.R")
stopifnot(identical(posterior::variables(draws), data$`_names`))
jsonlite::write_json(t(matrix(draws, ncol = posterior::nvariables(draws))), "answer.json",
                     digits = NA)
