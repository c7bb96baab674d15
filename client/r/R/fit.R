# A fit's summaries and predictions.

group_list <- function(object) {
  groups <- object$result$resolved[["groups"]]
  lapply(seq_len(NROW(groups)), function(i) {
    terms <- groups$terms[[i]]
    list(name = groups$name[i], terms = terms,
         labels = object$result$resolved$levels[[groups$name[i]]],
         positions = groups$first[i] + seq_len(groups$levels[i] * length(terms)))
  })
}

# All parameters but the levels' effects and the smooths' coefficients.
population <- function(object) {
  parameters <- by_name(object$result$parameters)
  of_levels <- unlist(lapply(group_list(object), `[[`, "positions"))
  smooths <- object$result$resolved[["smooths"]]
  of_smooths <- if (length(smooths)) sequence(smooths$columns, smooths$first + 1)
  parameters[setdiff(seq_len(nrow(parameters)), c(of_levels, of_smooths)), , drop = FALSE]
}

# As in glm(), a regression's coefficients leave out sigma and its like.
coefficient_names <- function(object) {
  names <- rownames(population(object))
  terms <- object$result$resolved[["terms"]]$name
  if (object$result$resolved$family %in% c("gaussian", "gaussian_mixture", "custom")) {
    return(names)
  }
  names[names %in% terms | (grepl("/|^threshold\\[", names) & !grepl("^(sds?|cor)_", names))]
}

summary.bcore_fit <- function(object, ...) {
  warn_of_verdict(object$verdict)
  rows <- paste(count_text(object$result$rows), "rows")
  algorithm <- object$result$resolved[["algorithm"]] %||% "all"
  source <- sprintf("a coreset of %s (%s)", rows, algorithm)
  headline <- sprintf("A %s model, from %s. %s", object$result$resolved$family,
                      if (algorithm == "all") paste("all", rows) else source,
                      verdict_sentence(object$verdict))
  groups <- vapply(group_list(object), function(group) {
    paste(group$name, "has", count_text(length(group$labels)), "levels: see ranef().")
  }, "")
  smooths <- sprintf("%s is a curve: see effects().", object$result$resolved[["smooths"]]$name)
  derived <- object$result[["derived"]]
  structure(list(headline = headline, verdict = object$verdict, coefficients = population(object),
                 derived = if (length(derived)) by_name(derived),
                 notes = c(groups, smooths, warning_notes(object))),
            class = "summary.bcore_fit")
}

print.summary.bcore_fit <- function(x, digits = 3, ...) {
  show_result(x$headline, x$coefficients, x$notes, digits)
  if (!is.null(x$derived)) show_result("Derived quantities:", x$derived, NULL, digits)
  invisible(x)
}

print.bcore_fit <- function(x, ...) {
  print(summary(x), ...)
  invisible(x)
}

coef.bcore_fit <- function(object, ...) {
  warn_of_verdict(object$verdict)
  means <- stats::setNames(object$result$parameters$mean, object$result$parameters$name)
  means[coefficient_names(object)]
}

fixef.bcore_fit <- function(object, ...) coef.bcore_fit(object)

ranef.bcore_fit <- function(object, statistic = "mean", ...) {
  warn_of_verdict(object$verdict)
  groups <- group_list(object)
  if (!length(groups)) fail("The model has no group terms, such as (1 | g).")
  values <- object$result$parameters[[match.arg(statistic, names(object$result$parameters))]]
  tables <- lapply(groups, function(group) {
    as.data.frame(matrix(values[group$positions], ncol = length(group$terms), byrow = TRUE,
                         dimnames = list(group$labels, group$terms)))
  })
  # A column may have several terms, as in (1 | g) + (0 + x | g).
  names <- vapply(groups, `[[`, "", "name")
  lapply(split(tables, factor(names, unique(names))), function(same) do.call(cbind, same))
}

vcov.bcore_fit <- function(object, ...) {
  stats::cov(as.matrix(object)[, coefficient_names(object), drop = FALSE])
}

confint.bcore_fit <- function(object, parm = NULL, level = 0.95, ...) {
  if (!is.character(parm)) parm <- coefficient_names(object)[parm %||% TRUE]
  t(apply(as.matrix(object)[, parm, drop = FALSE], 2, stats::quantile, (1 + c(-1, 1) * level) / 2))
}

# Weights are frequencies, so a row counts as often as its weight says.
nobs.bcore_fit <- function(object, ...) object$result$resolved$total_weight

formula.bcore_fit <- function(x, ...) x$formula

prediction_table <- function(object, newdata, ...) {
  made <- run_after(object, "predict", newdata, ...)
  # A class may be called NA or 007, so all is text until the gaps are known.
  text <- job_table(made$connection, made$job, "predictions.csv", colClasses = "character",
                    na.strings = character())
  classes <- object$result$resolved[["classes"]]
  table <- text
  is_number <- is.null(classes) | names(text) != "prediction"
  table[is_number] <- lapply(text[is_number], function(x) as.double(replace(x, x == "NA", NA)))
  if (!is.null(classes)) {
    table$prediction <- factor(text$prediction, classes)
    is.na(table$prediction) <- is.na(table[[ncol(table)]])
  }
  structure(label_rows(table, made$row_labels), metrics = made$result[["metrics"]])
}

predict.bcore_fit <- function(object, newdata = NULL, type = c("response", "class", "table"),
                              ...) {
  type <- match.arg(type)
  classes <- object$result$resolved[["classes"]]
  if (type == "class" && is.null(classes)) fail("This model's response has no classes.")
  table <- prediction_table(object, newdata, ...)
  if (type == "table") {
    return(table)
  }
  if (type == "class" || is.null(classes)) {
    return(stats::setNames(table[[1]], rownames(table)))
  }
  chances <- as.matrix(table[paste0("probability[", classes, "]")])
  dimnames(chances) <- list(rownames(table), classes)
  if (object$result$resolved$family != "logistic") {
    return(chances)
  }
  stats::setNames(chances[, 2], rownames(table))
}

fitted.bcore_fit <- function(object, ...) predict.bcore_fit(object, ...)
