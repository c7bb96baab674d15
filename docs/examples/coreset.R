#!/usr/bin/env Rscript
# The REST API from R, with httr and jsonlite: coreset.R randhie.csv.gz

url <- Sys.getenv("BCORE_URL", "http://127.0.0.1:8470")
token_file <- Sys.getenv("BCORE_TOKEN_FILE")
token <- if (nzchar(token_file)) {
  httr::add_headers(Authorization = paste("Bearer", readLines(token_file)))
}

api <- function(method, path, ...) {
  reply <- httr::VERB(method, paste0(url, path), token, ...)
  text <- httr::content(reply, "text", encoding = "UTF-8")
  if (httr::http_error(reply)) stop(jsonlite::fromJSON(text)$detail)
  jsonlite::fromJSON(text)
}

# Submits a job, waits for it, and gives its result.
run_job <- function(...) {
  job <- api("POST", "/v1/jobs", body = list(...), encode = "json")
  while (job$state %in% c("queued", "running")) {
    job <- api("GET", paste0("/v1/jobs/", job$id, "?wait=30"))
  }
  if (job$state != "succeeded") stop(job$state, ": ", job$error$detail)
  api("GET", paste0("/v1/jobs/", job$id, "/result"))
}

file <- commandArgs(trailingOnly = TRUE)[1]
dataset <- api("POST", "/v1/datasets?name=randhie",
               httr::add_headers(`Content-Encoding` = "gzip"),
               body = httr::upload_file(file, "text/csv"))

coreset <- run_job(
  type = "coreset", dataset = dataset$id, size = 100,
  model = list(family = "negative_binomial", response = "mdvis")
)
cat(coreset$size, "of", coreset$rows, "rows:", coreset$quality$verdict, "\n")
for (text in coreset$warnings) warning(text)

# bcore numbers rows from 0.
rows <- read.csv(file)[coreset$indices + 1, ]
rows$.row <- coreset$indices
rows$.weight <- coreset$weights
write.csv(rows, "coreset.csv", row.names = FALSE)

posterior <- run_job(type = "posterior", coreset = coreset$job)
print(posterior$parameters[c("name", "mean", "sd", "rhat")], digits = 3)
