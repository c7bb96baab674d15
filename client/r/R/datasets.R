# Tables on a daemon. Each is sent once.

# Gives libcurl's read function, which may give at most `count` bytes at a time.
block_reader <- function(next_blocks) {
  blocks <- list()
  given <- 0 # of the first block's bytes
  function(count) {
    if (!length(blocks)) blocks <<- next_blocks()
    if (!length(blocks)) {
      return(raw())
    }
    block <- blocks[[1]]
    end <- min(given + count, length(block))
    part <- if (end - given == length(block)) block else block[(given + 1):end]
    given <<- end %% length(block)
    if (given == 0) blocks[[1]] <<- NULL
    part
  }
}

send_table <- function(connection, table, extends = NULL) {
  on.exit(clear_progress())
  start <- seconds_since(0)
  next_part <- block_reader(body_blocks(table, function(share) {
    if (seconds_since(start) > 0.5) show_progress("uploading", share)
  }))
  # curl tells of an error in its read function as of an interrupt.
  failure <- NULL
  read <- function(count) withCallingHandlers(next_part(count), error = function(e) failure <<- e)
  # A daemon is silent while it finishes a large upload.
  options <- list(upload = TRUE, readfunction = read, low_speed_time = 0, upload_buffersize = 2^21)
  route <- paste0("/v1/datasets", if (!is.null(extends)) paste0("?extends=", extends))
  reply <- from_json(withCallingHandlers(
    send(connection, "POST", route, list("Content-Type" = media_type), options),
    interrupt = function(interrupt) if (!is.null(failure)) stop(failure)
  ))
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
  if (rlang::is_string(data) && grepl("^ds_[0-9a-f]+$", data)) {
    return(new_dataset(get_json(connection, paste0("/v1/datasets/", data))$id, connection))
  }
  table <- typed_table(data)
  content <- rlang::hash(table)
  id <- connection$uploads[[content]]
  if (is.null(id) || !still_stored(connection, id)) {
    id <- connection$uploads[[content]] <- send_table(connection, table)$id
  }
  new_dataset(id, connection, data)
}

add_rows <- function(connection, base, data) {
  new_dataset(send_table(connection, typed_table(data), base$id)$id, connection)
}

# Keeps only the latest dataset. Whatever stops it, a warning tells how to go on.
join_pieces <- function(connection, base, pieces, read) {
  if (!length(pieces)) fail("There are no pieces to upload.")
  stored <- NULL
  count <- 0
  on.exit(if (count > 0 && count < length(pieces)) {
    warn("The upload stopped after piece ", count, ". To go on, upload the later pieces with ",
         "extends = \"", stored$id, "\".")
  })
  for (piece in pieces) {
    shorter <- stored
    stored <- add_rows(connection, stored %||% base, read(piece))
    count <- count + 1
    if (!is.null(shorter)) {
      tryCatch(send(connection, "DELETE", paste0("/v1/datasets/", shorter$id)),
               bcore_error = identity)
    }
  }
  stored
}

upload <- function(data, extends = NULL, read = NULL) {
  base <- if (!is.null(extends)) dataset_of(extends)
  if (!is.null(read) || (is.list(data) && !is.object(data))) {
    join_pieces(base$connection %||% current(), base, data, read %||% identity)
  } else if (is.null(base)) {
    dataset_of(data)
  } else {
    add_rows(base$connection, base, data)
  }
}

print.bcore_dataset <- function(x, ...) {
  cat("The dataset", x$id, "on the daemon at", x$connection$url, "\n")
  invisible(x)
}

# A coreset's rows, of a table that only the daemon has. Labels such as 0117 stay text.
stored_rows <- function(dataset, job) {
  columns <- get_json(dataset$connection, paste0("/v1/datasets/", dataset$id))$columns
  is_logical <- vapply(columns$levels, function(levels) all(levels %in% c("false", "true")), NA)
  text <- columns$name[columns$type == "category" & !is_logical]
  rows <- job_table(dataset$connection, job, "coreset.csv", colClasses = "character",
                    na.strings = "")
  others <- !names(rows) %in% text
  rows[others] <- lapply(rows[others], utils::type.convert, as.is = TRUE)
  label_rows(rows, NULL)
}

row_labels <- function(dataset) attr(dataset$data, "row.names")

# A file's `.row`, which counts from 0, gives way to the table's own row names.
label_rows <- function(table, labels) {
  rows <- as.integer(table$.row) + 1L
  structure(table[names(table) != ".row"], row.names = if (is.null(labels)) rows else labels[rows])
}
