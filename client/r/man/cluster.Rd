\name{cluster}
\alias{cluster}
\title{Find clusters and their number}
\description{Fits a Dirichlet-process mixture. \code{predict} labels other rows.}
\usage{cluster(data, columns = NULL, ...)}
\arguments{
\item{data}{A data frame, or what \code{\link{upload}} gave.}
\item{columns}{Names of the columns to use, by default every numeric one.}
\item{\dots}{Fields of the API's \code{dpmm} job.}
}
\value{
A list whose \code{labels} has each row's \code{cluster}, counted from 1, its \code{probability},
and the row's \code{log_density}. \code{summary} gives each cluster's weight, rows and mean.
}
