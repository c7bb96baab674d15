# Leaves what cmdstanr finds in a folder's chain-N.csv in answer.json: draws, by name.
fit <- cmdstanr::as_cmdstan_fit(sprintf("chain-%d.csv", 1:4))
draws <- as.data.frame(fit$draws(format = "df"))
jsonlite::write_json(as.list(draws[setdiff(fit$metadata()$variables, "lp__")]), "answer.json",
                     digits = NA)
