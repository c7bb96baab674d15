# The typed, columnar upload of docs/data.md, written from a data frame.

media_type <- "application/vnd.bcore.columns"
batch_limits <- list(rows = 2^16, cells = 2^20, bytes = 2^24)
most_factor_levels <- 1000

column_type <- function(values) {
  if (inherits(values, "integer64")) {
    "int64"
  } else if (inherits(values, c("Date", "POSIXt"))) {
    "date"
  } else if (is.logical(values)) {
    "bool"
  } else if (is.numeric(values) || inherits(values, "difftime")) {
    "float64"
  } else {
    "text"
  }
}

# Text takes the order that factor() would give it, which is the locale's.
column_levels <- function(values) {
  if (is.factor(values)) {
    return(levels(values)[!is.na(levels(values))])
  }
  distinct <- if (is.character(values)) unique(values)
  if (length(distinct) <= most_factor_levels) sort(as.vector(distinct))
}

describe_column <- function(values, name) {
  levels <- column_levels(values)
  c(list(name = enc2utf8(name), type = column_type(values)),
    if (length(levels)) list(levels = I(enc2utf8(levels))))
}

# scale() leaves a matrix of one column, which is a column like any other.
usable_columns <- function(data) {
  usable <- vapply(data, function(values) {
    (is.atomic(values) || inherits(values, "POSIXlt")) && NCOL(values) == 1
  }, NA)
  for (name in names(data)[!usable]) {
    warn("Column \"", name, "\" is left out, since no model can use a list or a matrix.")
  }
  if (!any(usable)) fail("The table has no columns.")
  as.list(data)[usable]
}

as_doubles <- function(values) {
  if (inherits(values, "POSIXt")) {
    as.double(as.POSIXct(values)) / 86400
  } else if (inherits(values, "difftime")) {
    as.double(values, units = "days")
  } else {
    as.double(unclass(values)) # an integer64's bits are kept, and its NA is the format's gap
  }
}

write_integers <- function(values, to) writeBin(as.integer(values), to, endian = "little")

write_text <- function(values, to) {
  distinct <- unique(values[!is.na(values)])
  write_integers(c(length(distinct), sum(nchar(distinct, "bytes") + 1)), to)
  writeBin(distinct, to, useBytes = TRUE)
  write_integers(match(values, distinct, nomatch = 0) - 1, to)
}

write_batch <- function(columns, types, rows, to) {
  piece <- lapply(columns, `[`, rows)
  is_text <- types == "text"
  piece[is_text] <- lapply(piece[is_text], function(values) enc2utf8(as.character(values)))
  bytes <- sum(vapply(piece[is_text], function(text) sum(0, nchar(text, "bytes"), na.rm = TRUE), 0))
  if (bytes > batch_limits$bytes && length(rows) > 1) {
    for (half in split(rows, seq_along(rows) > length(rows) / 2)) {
      write_batch(columns, types, half, to)
    }
    return()
  }
  write_integers(length(rows), to)
  for (j in seq_along(piece)) {
    values <- piece[[j]]
    switch(types[j],
      text = write_text(values, to),
      bool = writeBin(as.raw(ifelse(is.na(values), 255, values)), to),
      writeBin(as_doubles(values), to, endian = "little")
    )
  }
}

write_columns <- function(data, path) {
  columns <- usable_columns(data)
  described <- unname(Map(describe_column, columns, names(columns)))
  types <- vapply(described, `[[`, "", "type")
  if ("int64" %in% types) loadNamespace("bit64") # for its method of `[`
  to <- file(path, "wb")
  on.exit(close(to))
  header <- to_json(list(columns = described))
  writeBin(charToRaw("bcorecol"), to)
  write_integers(c(1, length(header)), to)
  writeBin(header, to)
  step <- max(1, min(batch_limits$rows, batch_limits$cells %/% length(columns)))
  for (first in seq(1, by = step, length.out = ceiling(nrow(data) / step))) {
    write_batch(columns, types, first:min(first + step - 1, nrow(data)), to)
  }
  write_integers(0, to)
}
