# Runs brms.R up to where it would sample, and leaves what brms would give to Stan: brms.stan,
# brms.json and brms-init.json.
brm <- function(..., init, empty = FALSE) {
  fit <- brms::brm(..., empty = TRUE)
  if (empty) {
    return(fit)
  }
  writeLines(brms::stancode(fit), "brms.stan")
  cmdstanr::write_stan_json(unclass(brms::standata(fit)), "brms.json")
  cmdstanr::write_stan_json(init(), "brms-init.json")
  quit()
}

source("brms.R")
