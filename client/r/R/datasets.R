# Tables on a daemon. Each is sent once.

# A file of the upload's body, which goes when the caller returns.
local_body <- function(data, caller = parent.frame()) {
  if (!is.data.frame(data)) fail("The data must be a data frame, not a ", class(data)[1], ".")
  path <- tempfile("bcore-")
  withr::defer(unlink(path), caller)
  write_columns(data, path)
  path
}

send_body <- function(connection, path, extends = NULL) {
  body <- file(path, "rb")
  on.exit(close(body))
  on.exit(clear_progress(), add = TRUE)
  size <- file.size(path)
  start <- seconds_since(0)
  read <- function(count) {
    if (seconds_since(start) > 0.5) show_progress("uploading", seek(body) / size)
    readBin(body, "raw", count)
  }
  # A daemon is silent while it finishes a large upload.
  options <- list(upload = TRUE, readfunction = read, infilesize_large = size, low_speed_time = 0,
                  upload_buffersize = 2^21)
  route <- paste0("/v1/datasets", if (!is.null(extends)) paste0("?extends=", extends))
  reply <- from_json(send(connection, "POST", route, list("Content-Type" = media_type), options))
  pass_on_warnings(reply)
  reply
}

still_stored <- function(connection, id) {
  tryCatch(is.list(get_json(connection, paste0("/v1/datasets/", id))),
           bcore_error = function(error) {
             if (identical(error$code, "not_found")) FALSE else stop(error)
           })
}

new_dataset <- function(id, connection, data = NULL) {
  structure(list(id = id, connection = connection, data = data), class = "bcore_dataset")
}

dataset_of <- function(data, connection = current()) {
  if (inherits(data, "bcore_dataset")) {
    return(data)
  }
  body <- local_body(data)
  content <- rlang::hash_file(body)
  id <- connection$uploads[[content]]
  if (is.null(id) || !still_stored(connection, id)) {
    id <- connection$uploads[[content]] <- send_body(connection, body)$id
  }
  new_dataset(id, connection, data)
}

upload <- function(data, extends = NULL) {
  if (is.null(extends)) {
    return(dataset_of(data))
  }
  old <- dataset_of(extends)
  body <- local_body(data)
  new_dataset(send_body(old$connection, body, old$id)$id, old$connection)
}

print.bcore_dataset <- function(x, ...) {
  cat("The dataset", x$id, "on the daemon at", x$connection$url, "\n")
  invisible(x)
}

row_labels <- function(dataset) attr(dataset$data, "row.names")

# A file's `.row`, which counts from 0, gives way to the table's own row names.
label_rows <- function(table, labels) {
  rows <- as.integer(table$.row) + 1L
  structure(table[names(table) != ".row"], row.names = if (is.null(labels)) rows else labels[rows])
}
