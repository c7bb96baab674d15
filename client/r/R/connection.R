# Requests to a daemon.

state <- new.env()

new_connection <- function(url, token = NULL, ca_cert = NULL, timeout = 60, private = NULL) {
  url <- sub("/+$", "", if (grepl("://", url, fixed = TRUE)) url else paste0("http://", url))
  fields <- list(url = url, token = token, ca_cert = ca_cert, timeout = timeout,
                 private = private, uploads = new.env())
  structure(list2env(fields, parent = emptyenv()), class = "bcore_connection")
}

connection_to <- function(private) new_connection(private$url, private$token, private = private)

connect <- function(url = NULL, token = NULL, ca_cert = NULL, timeout = NULL) {
  url <- url %||% setting("BCORE_URL")
  if (is.null(url)) {
    connection <- connection_to(start_private())
  } else {
    token_file <- setting("BCORE_TOKEN_FILE")
    token <- token %||% if (!is.null(token_file)) readLines(token_file, 1, warn = FALSE)
    connection <- new_connection(url, trimws(token), ca_cert %||% setting("BCORE_CA_CERT"))
  }
  connection$timeout <- as.numeric(timeout %||% setting("BCORE_TIMEOUT") %||% connection$timeout)
  get_json(connection, "/v1/jobs?limit=1") # a wrong token is told now
  state$connection <- connection
  invisible(connection)
}

print.bcore_connection <- function(x, ...) {
  cat("A connection to the", if (!is.null(x$private)) "private", "daemon at", x$url, "\n")
  invisible(x)
}

is_open <- function(connection) {
  !is.null(connection) && (is.null(connection$private) || is_running(connection$private))
}

current <- function() if (is_open(state$connection)) state$connection else connect()

# `options` are libcurl's.
new_request <- function(connection, method, headers, options) {
  # No connection is reused, so none is stale, or shared with a forked process.
  handle <- curl::new_handle(followlocation = FALSE, forbid_reuse = TRUE, customrequest = method,
                             connecttimeout = ceiling(connection$timeout), low_speed_limit = 1,
                             low_speed_time = ceiling(connection$timeout))
  if (grepl("://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)", connection$url)) options$proxy <- ""
  if (!is.null(connection$ca_cert)) options$cainfo <- path.expand(connection$ca_cert)
  if (length(connection$token)) headers$Authorization <- paste("Bearer", connection$token)
  curl::handle_setopt(handle, .list = options)
  curl::handle_setheaders(handle, .list = headers)
}

send <- function(connection, method, path, headers = list(), options = list()) {
  handle <- new_request(connection, method, headers, options)
  reply <- tryCatch(curl::curl_fetch_memory(paste0(connection$url, path), handle),
                    error = identity)
  if (inherits(reply, "error")) {
    # That is how curl tells of an interrupt.
    if (grepl("aborted by", conditionMessage(reply))) rlang::interrupt()
    if (!is_open(connection)) fail_private(connection$private, "has stopped")
    fail("Cannot talk to the daemon at ", connection$url, ": ", conditionMessage(reply),
         class = "bcore_daemon_error")
  }
  if (reply$status_code < 300) {
    return(reply$content)
  }
  if (!identical(reply$type, "application/problem+json")) {
    fail("What answers at ", connection$url, ", with HTTP status ", reply$status_code,
         ", is not a bcore daemon.", class = "bcore_daemon_error")
  }
  problem <- from_json(reply$content)
  fail(problem$detail, problem = problem)
}

as_text <- function(bytes) `Encoding<-`(rawToChar(bytes), "UTF-8")

# Arrays of scalars become vectors, and arrays of objects data frames. jsonlite's own way would
# take a level called "NA" for a gap.
simplify <- function(value) {
  if (!is.list(value)) {
    return(value)
  }
  if (!is.null(names(value)) || !length(value) || any(vapply(value, is.list, NA))) {
    return(if (is_records(value)) as_frame(value) else lapply(value, simplify))
  }
  value[lengths(value) == 0] <- NA
  unlist(value)
}

is_records <- function(value) {
  length(value) && is.null(names(value)) && is.list(value[[1]]) && !is.null(names(value[[1]]))
}

as_frame <- function(records) {
  fields <- unique(unlist(lapply(records, names)))
  list2DF(sapply(fields, simplify = FALSE, function(field) {
    cells <- lapply(records, `[[`, field)
    if (any(vapply(cells, is.list, NA))) lapply(cells, simplify) else simplify(cells)
  }))
}

from_json <- function(bytes) simplify(jsonlite::parse_json(as_text(bytes)))

to_json <- function(value) {
  text <- jsonlite::toJSON(value, auto_unbox = TRUE, null = "null", na = "null", digits = I(17))
  charToRaw(enc2utf8(text))
}

get_json <- function(connection, path) from_json(send(connection, "GET", path))

job_file <- function(connection, job, name, raw = TRUE) {
  send(connection, "GET", paste0("/v1/jobs/", job, "/files/", curl::curl_escape(name),
                                 if (raw) "?raw=true"))
}

job_table <- function(connection, job, name, ...) {
  utils::read.csv(text = as_text(job_file(connection, job, name)), check.names = FALSE,
                  encoding = "UTF-8", ...)
}
