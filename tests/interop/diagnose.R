# Leaves the posterior package's summary of draws.csv in answer.json.
library(posterior)

draws <- as_draws_df(read.csv("draws.csv", check.names = FALSE))
summary <- summarise_draws(draws, "mean", "sd", ~quantile2(.x, c(0.05, 0.5, 0.95)),
                           "rhat", "ess_bulk", "ess_tail")
summary[-1] <- lapply(summary[-1], as.numeric)
jsonlite::write_json(as.data.frame(summary), "answer.json", digits = NA)
