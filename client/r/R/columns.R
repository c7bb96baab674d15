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

integer_bytes <- function(values) writeBin(as.integer(values), raw(), endian = "little")

text_bytes <- function(values) {
  distinct <- unique(values[!is.na(values)])
  labels <- writeBin(distinct, raw(), useBytes = TRUE)
  c(integer_bytes(c(length(distinct), length(labels))), labels,
    integer_bytes(match(values, distinct, nomatch = 0) - 1))
}

number_bytes <- function(values, rows) {
  if (is.logical(values)) {
    as.raw(ifelse(is.na(values[rows]), 255, values[rows]))
  } else if (is.double(values) && !is.object(values) && .Platform$endian == "little") {
    .Call("bcore_double_bytes", values, rows[1], length(rows), PACKAGE = "bcore")
  } else {
    writeBin(as_doubles(values[rows]), raw(), endian = "little")
  }
}

# A list of raw vectors for a range of rows: one batch, or more if their text is long.
batch_blocks <- function(columns, is_text, rows) {
  text <- lapply(columns[is_text], function(values) enc2utf8(as.character(values[rows])))
  bytes <- sum(vapply(text, function(values) sum(0, nchar(values, "bytes"), na.rm = TRUE), 0))
  if (bytes > batch_limits$bytes && length(rows) > 1) {
    halves <- split(rows, seq_along(rows) > length(rows) / 2)
    return(do.call(c, lapply(halves, batch_blocks, columns = columns, is_text = is_text)))
  }
  blocks <- vector("list", length(columns))
  blocks[is_text] <- lapply(text, text_bytes)
  blocks[!is_text] <- lapply(columns[!is_text], number_bytes, rows)
  c(list(integer_bytes(length(rows))), blocks)
}

# All that an upload's body depends on.
typed_table <- function(data) {
  if (!is.data.frame(data)) fail("The data must be a data frame, not a ", class(data)[1], ".")
  columns <- usable_columns(data)
  list(rows = nrow(data), columns = columns,
       described = unname(Map(describe_column, columns, names(columns))))
}

# Gives a function that gives the body's next blocks, and none after its end. `report` is told the
# share of the rows that are done.
body_blocks <- function(table, report) {
  types <- vapply(table$described, `[[`, "", "type")
  if ("int64" %in% types) loadNamespace("bit64") # for its method of `[`
  header <- to_json(list(columns = table$described))
  opening <- list(c(charToRaw("bcorecol"), integer_bytes(c(1, length(header))), header))
  step <- max(1, min(batch_limits$rows, batch_limits$cells %/% length(types)))
  done <- NULL
  function() {
    if (!is.null(done) && done == table$rows) {
      return(list())
    }
    first <- done %||% 0
    report(first / max(table$rows, 1))
    done <<- min(first + step, table$rows)
    c(if (first == 0) opening,
      if (done > 0) batch_blocks(table$columns, types == "text", (first + 1):done),
      if (done == table$rows) list(integer_bytes(0)))
  }
}
