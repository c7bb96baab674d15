\name{connect}
\alias{connect}
\alias{upload}
\title{Choose a daemon, and store tables on it}
\description{
\code{connect} chooses the daemon for later calls. With no URL, it starts a private one that ends
with R: the program in \env{BCORE_DAEMON}, or else \command{bcored} on \env{PATH}. The first call
that needs a daemon does that by itself.

\code{upload} stores a table, and gives what any call takes in place of a data frame.
}
\usage{
connect(url = NULL, token = NULL, ca_cert = NULL, timeout = NULL)
upload(data, extends = NULL, read = NULL)
}
\arguments{
\item{url}{A shared daemon's address, by default \env{BCORE_URL}.}
\item{token}{Its token, by default the text of the file in \env{BCORE_TOKEN_FILE}.}
\item{ca_cert}{The file of its certificate's authority, by default \env{BCORE_CA_CERT}.}
\item{timeout}{Seconds of silence to bear, by default \env{BCORE_TIMEOUT} or 60.}
\item{data}{A data frame, a dataset's id, or a list of a table's pieces. If their upload breaks
  off, a warning gives the \code{extends} with which to go on.}
\item{extends}{An earlier table or its id, whose rows come first and are not sent again.}
\item{read}{A function that turns each element of \code{data}, such as a file's name, into a piece.}
}
\value{A connection, invisibly, or a dataset.}
