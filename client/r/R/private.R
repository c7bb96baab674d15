# A daemon of this process's own, which ends with it.

# The shell waits for the end of its input, which comes even if R is killed, or for a line.
keeper_script <- '
"$1" --listen 127.0.0.1:0 --token-file "$2/token" --data-dir "$2/data" 2>"$2/log" &
echo $! >"$2/pid"
exec >/dev/null 2>&1
read -r line
kill $!; wait
rm -rf "$2"
'

setting <- function(name) {
  if (nzchar(Sys.getenv(name))) Sys.getenv(name)
}

# From the system, so that the user's random numbers are left alone.
random_text <- function() {
  source <- file("/dev/urandom", "rb", raw = TRUE)
  on.exit(close(source))
  paste(readBin(source, "raw", 16), collapse = "")
}

find_program <- function() {
  program <- path.expand(setting("BCORE_DAEMON") %||% Sys.which("bcored"))
  if (!nzchar(program)) {
    fail("There is no bcored on PATH. Run `scripts/setup.sh build && sudo make install` in a ",
         "clone of bcore, give the program's path in BCORE_DAEMON, or use a shared daemon with ",
         "bcore::connect(url).", class = "bcore_daemon_error")
  }
  program
}

# Settings meant for a shared daemon, such as TLS or NATS, must not reach this one.
daemon_environment <- function() {
  given <- unclass(Sys.getenv())
  kept <- given[!grepl("^BCORED_(?!THREADS$|MAX_)", names(given), perl = TRUE)]
  kept["BCORED_MAX_UPLOAD"] <- setting("BCORED_MAX_UPLOAD") %||% "1T"
  kept
}

# `fill` may put a store in the data folder before the daemon starts.
start_private <- function(fill = function(store) NULL) {
  program <- find_program()
  # Beside R's own folder, which R removes while the daemon is still at work.
  folder <- file.path(dirname(tempdir()), paste0("bcore-", random_text()))
  if (!dir.create(folder, mode = "0700")) fail("Cannot create ", folder, ".")
  daemon <- list(folder = folder, store = file.path(folder, "data"), token = random_text())
  on.exit(if (is.null(daemon$keeper)) unlink(folder, recursive = TRUE))
  writeLines(daemon$token, file.path(folder, "token"))
  fill(daemon$store)
  daemon$keeper <- withr::with_preserve_seed(processx::process$new(
    "/bin/sh", c("-c", keeper_script, "bcore-keeper", program, folder),
    stdin = "|", stdout = "|", env = daemon_environment(), cleanup = FALSE
  ))
  line <- character()
  while (!length(line) && daemon$keeper$is_incomplete_output()) {
    daemon$keeper$poll_io(-1)
    line <- daemon$keeper$read_output_lines(1)
  }
  if (!isTRUE(startsWith(line, "listening on "))) fail_private(daemon, "did not start")
  daemon$url <- strsplit(line, " ")[[1]][3]
  daemon
}

stop_private <- function(daemon) {
  if (daemon$keeper$is_alive()) {
    daemon$keeper$write_input("\n")
    daemon$keeper$wait()
  }
}

fail_private <- function(daemon, what) {
  log <- file.path(daemon$folder, "log")
  words <- if (file.exists(log)) utils::tail(readLines(log, warn = FALSE), 1)
  stop_private(daemon)
  fail("The private daemon ", what, ". ", words, class = "bcore_daemon_error")
}

daemon_pid <- function(daemon) as.integer(readLines(file.path(daemon$folder, "pid")))

is_running <- function(daemon) {
  gone <- function(condition) FALSE
  tryCatch(ps::ps_status(ps::ps_handle(daemon_pid(daemon))) != "zombie",
           error = gone, warning = gone)
}
