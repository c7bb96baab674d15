\name{bcore_fit}
\alias{bcore_fit}
\alias{predict.bcore_fit}
\alias{confint.bcore_fit}
\alias{ranef.bcore_fit}
\alias{fixef}
\alias{ranef}
\alias{write_files}
\title{Summaries, draws and predictions of a fit}
\description{
\code{summary}, \code{coef}, \code{fixef}, \code{vcov}, \code{confint}, \code{nobs}, \code{fitted},
\code{formula} and \code{update} work as for \code{\link{glm}}, with posterior means and quantiles.
\code{as.matrix}, \code{as.array} and \code{as.data.frame} give the draws, which the functions of
\pkg{posterior} and \pkg{bayesplot} also take from the fit itself. A fit that \code{\link{saveRDS}}
wrote predicts in a later session.
}
\usage{
\method{predict}{bcore_fit}(object, newdata = NULL,
        type = c("response", "class", "table"), ...)
\method{confint}{bcore_fit}(object, parm = NULL, level = 0.95, ...)
\method{ranef}{bcore_fit}(object, statistic = "mean", ...)
write_files(object, folder)
}
\arguments{
\item{object}{What \code{\link{bcore}} gave. \code{write_files} takes any result.}
\item{newdata}{A data frame, by default the fit's own.}
\item{type}{\code{"response"} gives the mean response, or the classes' probabilities. \code{"class"}
  gives the likeliest class, and \code{"table"} a data frame with intervals too.}
\item{parm}{Names of parameters, or positions of coefficients.}
\item{level}{The posterior probability of the central interval.}
\item{statistic}{A column of the summary, such as \code{"sd"}.}
\item{folder}{Where to write the job's files, such as \file{report.html} and a coreset's exports.}
\item{\dots}{For \code{predict}, fields of the API's job, such as \code{groups = FALSE}.}
}
\value{
Predictions have the row names of \code{newdata}. \code{ranef} gives a data frame for each grouping
column, with a row for each level.
}
