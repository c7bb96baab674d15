\name{bcore}
\alias{bcore}
\alias{coreset}
\title{Sample a posterior, or build a coreset}
\description{
\code{bcore} samples a model's posterior from a coreset. If the verdict is not good, it tries one at
a tenth of the KL divergence, and then all rows. A coreset that options such as \code{size} describe
is sampled whatever its verdict.

\code{coreset} gives a few weighted rows with the posterior of all.
}
\usage{
bcore(formula, data, family = stats::gaussian(), ..., weights = NULL,
      subset = NULL, all_rows = FALSE)
coreset(formula, data, family = stats::gaussian(), ..., weights = NULL,
        subset = NULL)
}
\arguments{
\item{formula}{A formula, or \code{NULL} for a family that is no regression.}
\item{data}{A data frame, or what \code{\link{upload}} gave.}
\item{family}{A family object or function of \pkg{stats} or \pkg{brms}, or the name of one of
  bcore's families, such as \code{"negative_binomial"}.}
\item{\dots}{Fields of the API's model, coreset job or posterior job, such as \code{prior},
  \code{reference}, \code{where},
  \code{target_kl}, \code{draws} and \code{seed}.}
\item{weights}{Frequency weights, evaluated in \code{data}.}
\item{subset}{The rows to use, evaluated in \code{data}.}
\item{all_rows}{Whether to sample from all rows at once.}
}
\value{
A list with the \code{verdict}, the API's \code{result}, and its \code{spec} with the defaults.
See \link{bcore_fit} for a fit's methods. A coreset also has \code{kl}, \code{weights}, and
\code{rows}: the chosen rows of \code{data}, each with its \code{.weight}.
}
\section{Conditions}{
Errors have the class \code{bcore_error}, with the API's \code{code} and \code{problem}. Warnings
have \code{bcore_warning}. A verdict that is not good signals a \code{bcore_verdict_warning} each
time that the fit is used.
}
\examples{
\dontshow{if (nzchar(Sys.which("bcored"))) withAutoprint(\{}
fit <- bcore(breaks ~ wool + tension, warpbreaks, family = "negative_binomial")
summary(fit)
predict(fit, head(warpbreaks))
\dontshow{\})}
}
