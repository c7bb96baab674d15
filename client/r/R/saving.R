# A result finds its daemon again, also after saveRDS() and readRDS(). It never holds a token.
#
# One from a private daemon has a `store`, which is empty until R serialises it (src/deferred.c).
# It then becomes the files of a store with just that job, for another daemon to start from.

store_format <- 1
homes <- new.env() # connections, by job

settle <- function(connection, job) {
  homes[[job]] <- connection
  if (is.null(connection$private)) {
    return(list(url = connection$url))
  }
  force(job)
  pack <- function() {
    tryCatch(pack_store(connection$private, job), error = function(error) {
      warn("The job ", job, " is saved without its draws. ", conditionMessage(error))
      list()
    })
  }
  list(store = .Call("bcore_deferred", pack, PACKAGE = "bcore"))
}

home_of <- function(object) {
  if (!is.null(object[["url"]])) {
    shared <- homes[[object$job]] %||% current() # a file does not choose where the token goes
    if (!is.null(shared$private)) {
      fail("This result is kept by the daemon at ", object$url, ". Connect to it first.")
    }
    return(shared)
  }
  if (!is_open(homes[[object$job]])) {
    if (!length(object$store)) fail("The private daemon that kept this result has stopped.")
    if (object$store$format > store_format) fail("This was saved by a later version of bcore.")
    homes[[object$job]] <- connection_to(start_private(function(store) {
      unpack_store(object$store$files, store)
    }))
  }
  homes[[object$job]]
}

# A store with only the job's record and its files is whole: docs/service.md.
pack_store <- function(daemon, job) {
  if (!is_running(daemon)) fail("The private daemon has stopped.")
  folder <- file.path("jobs", job)
  names <- c(file.path("records", job),
             file.path(folder, list.files(file.path(daemon$store, folder))))
  read <- function(path) readBin(path, "raw", file.size(path))
  list(format = store_format,
       files = stats::setNames(lapply(file.path(daemon$store, names), read), names))
}

unpack_store <- function(files, store) {
  if (any(grepl("..", names(files), fixed = TRUE))) fail("This saved result is damaged.")
  dir.create(file.path(store, "datasets"), recursive = TRUE)
  for (name in names(files)) {
    dir.create(dirname(file.path(store, name)), showWarnings = FALSE, recursive = TRUE)
    writeBin(files[[name]], file.path(store, name))
  }
}
