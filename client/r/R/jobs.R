# Running a job, with a bar for one that lasts.

reconnect_seconds <- 30 # a job outlives a restart of its daemon

# The API's arrays, which stay arrays when they have one element.
array_fields <- c("columns", "predictors", "categorical", "values", "loo")

# R's named vectors are the API's objects.
as_fields <- function(value, name = "") {
  if (is.atomic(value) && name %in% array_fields) {
    return(I(unname(value)))
  }
  if (is.data.frame(value) || is.null(names(value))) {
    return(value)
  }
  value <- Filter(Negate(is.null), as.list(value))
  if (name == "levels") lapply(value, I) else Map(as_fields, value, names(value))
}

seconds_since <- function(start) proc.time()[["elapsed"]] - start

show_progress <- function(label, fraction) {
  if (getOption("bcore.progress", interactive())) {
    done <- floor(20 * fraction)
    cat(sprintf("\r%-32.32s %3.0f%% |%-20s|", label, 100 * fraction, strrep("=", done)),
        file = stderr())
    state$bar_shown <- TRUE
  }
}

clear_progress <- function() {
  if (isTRUE(state$bar_shown)) cat("\r", strrep(" ", 60), "\r", sep = "", file = stderr())
  state$bar_shown <- FALSE
}

is_active <- function(job) job$state %in% c("queued", "running")

follow <- function(connection, job) {
  on.exit(clear_progress())
  path <- paste0("/v1/jobs/", job$id, "?wait=0.5")
  heard_at <- seconds_since(0)
  while (is_active(job)) {
    job <- tryCatch({
      heard <- get_json(connection, path)
      heard_at <- seconds_since(0)
      heard
    }, bcore_daemon_error = function(error) {
      if (!is.null(connection$private) || seconds_since(heard_at) > reconnect_seconds) stop(error)
      Sys.sleep(0.5)
      job
    })
    if (is_active(job)) {
      show_progress(paste0(job$type, ": ", job$progress$stage), job$progress$fraction)
    }
  }
  job
}

# Gives the job's id, its spec with the defaults, and its result.
run_job <- function(connection, spec) {
  headers <- list("Content-Type" = "application/json", "Idempotency-Key" = random_text())
  # A daemon is silent while it verifies a large table, so one that answers nothing is told first.
  get_json(connection, "/v1/health")
  body <- list(postfields = to_json(as_fields(spec)), low_speed_time = 0)
  submit <- function() from_json(send(connection, "POST", "/v1/jobs", headers, body))
  job <- NULL
  cancel <- function(interrupt) { # the same key finds a job whose reply was lost
    try(send(connection, "POST", paste0("/v1/jobs/", (job %||% submit())$id, "/cancel")), TRUE)
  }
  withCallingHandlers(interrupt = cancel, {
    job <- submit()
    job <- follow(connection, job)
  })
  if (job$state != "succeeded") {
    problem <- job$error %||% list(code = "cancelled", detail = "The job was cancelled.")
    fail(problem$detail, problem = problem)
  }
  list(job = job$id, spec = job$spec,
       result = get_json(connection, paste0("/v1/jobs/", job$id, "/result")))
}
