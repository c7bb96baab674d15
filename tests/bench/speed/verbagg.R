# Leaves the program and the data that brms would give to Stan for a formula on verbagg.csv.
#
#     Rscript verbagg.R FOLDER FORMULA
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
fit <- brms::brm(as.formula(arguments[2]), read.csv("verbagg.csv"), family = brms::bernoulli(),
                 empty = TRUE)
writeLines(brms::stancode(fit), "verbagg.stan")
cmdstanr::write_stan_json(unclass(brms::standata(fit)), "verbagg.json")
