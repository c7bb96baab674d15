# The daemon's problems as conditions, and its warnings as warnings.

`%||%` <- function(value, otherwise) if (is.null(value)) otherwise else value

fail <- function(..., problem = NULL, class = NULL) {
  stop(errorCondition(paste0(...), code = problem[["code"]], problem = problem,
                      class = c(class, "bcore_error")))
}

warn <- function(..., class = NULL) {
  warning(warningCondition(paste0(...), class = c(class, "bcore_warning")))
}

pass_on_warnings <- function(reply) {
  for (text in reply[["warnings"]]) warn(text)
}

verdict_sentence <- function(verdict) {
  meaning <- switch(verdict,
    good = "The posterior is practically that of all rows.",
    fair = "The posterior differs noticeably from that of all rows.",
    poor = "The posterior is far from that of all rows. Do not rely on it.",
    "These numbers may be far from the posterior of all rows."
  )
  paste0("Verdict: ", verdict, ". ", meaning)
}

warn_of_verdict <- function(verdict) {
  if (!is.null(verdict) && verdict != "good") {
    warn(verdict_sentence(verdict), class = "bcore_verdict_warning")
  }
}
