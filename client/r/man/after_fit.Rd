\name{loo.bcore_fit}
\alias{loo}
\alias{loo.bcore_fit}
\alias{compare}
\alias{effects.bcore_fit}
\alias{predictive_check}
\title{Cross-validation, effects and predictive checks}
\description{These use all rows of the fit's table, or of another.}
\usage{
\method{loo}{bcore_fit}(x, newdata = NULL, ...)
compare(...)
\method{effects}{bcore_fit}(object, variable, values = NULL, by = NULL,
        newdata = NULL, ...)
predictive_check(object, by = NULL, newdata = NULL, ...)
}
\arguments{
\item{x, object}{What \code{\link{bcore}} gave.}
\item{newdata}{A data frame, by default the fit's own.}
\item{variable}{The name of the column to vary.}
\item{values}{What to set it to. By default a factor's levels, or a grid and the mean slope.}
\item{by}{The name of a column, each of whose levels gets its own answer.}
\item{\dots}{Fields of the API's job. For \code{compare}, fits or results of \code{loo}.}
}
\value{
\code{loo}: a list of \code{elpd_loo}, \code{se}, \code{p_loo}, the counts \code{pareto_k}, and
\code{pointwise}. \code{compare}: a data frame, the best model first. \code{effects}: the data
frames \code{predictions}, and \code{contrasts} or \code{slopes}. \code{predictive_check}: a data
frame of the response's statistics, beside those of tables drawn from the fit.
}
