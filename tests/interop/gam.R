# Prints mgcv's curve and its standard error on a grid, for each table.
# Rscript gam.R FAMILY KNOTS GRID.csv TABLE.csv...

arguments <- commandArgs(trailingOnly = TRUE)
grid <- read.csv(arguments[3])
for (path in arguments[-(1:3)]) {
  fit <- mgcv::gam(y ~ s(x, k = as.integer(arguments[2])), arguments[1], read.csv(path),
                   method = "REML")
  curve <- predict(fit, grid, se.fit = TRUE, unconditional = TRUE)
  cat(curve$fit, curve$se.fit, "\n")
}
