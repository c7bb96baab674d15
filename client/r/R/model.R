# R's formulas and families, as the API's model.

# What stats and brms call the families that bcore calls otherwise.
family_names <- c(gaussian = "linear", bernoulli = "logistic", Gamma = "gamma",
                  negbinomial = "negative_binomial", student = "student_t",
                  categorical = "softmax", cumulative = "ordinal",
                  zero_inflated_negbinomial = "zero_inflated_negative_binomial",
                  hurdle_negbinomial = "hurdle_negative_binomial")

# The link of a family that has but one. Of those not listed, it is the log.
sole_links <- c(linear = "identity", lognormal = "identity", student_t = "identity",
                hurdle_lognormal = "identity", beta = "logit", softmax = "logit")

has_trials <- function(formula) {
  length(formula) == 3 && any(c("cbind", "trials") %in% all.names(formula[[2]], unique = TRUE))
}

family_fields <- function(family, formula, options) {
  if (is.function(family)) family <- family()
  if (is.character(family)) family <- list(family = family)
  name <- family$family
  if (!is.null(family$threshold) && family$threshold != "flexible") {
    fail("An ordinal model takes only threshold = \"flexible\".")
  }
  if (!is.null(formula) && name %in% names(family_names)) name <- family_names[[name]]
  if (name == "binomial" && !has_trials(formula) && is.null(options$trials)) name <- "logistic"
  c(list(family = name), link_field(name, family$link))
}

link_field <- function(family, link) {
  if (family %in% c("logistic", "binomial", "ordinal")) {
    return(if (!identical(link, "logit")) list(link = link))
  }
  sole <- if (family %in% names(sole_links)) sole_links[[family]] else "log"
  if (!is.null(link) && link != sole) {
    fail("The ", family, " family takes only link = \"", sole, "\", not \"", link, "\".")
  }
}

# The daemon knows ns() and Surv() without their packages.
without_packages <- function(term) {
  if (!is.call(term)) {
    return(term)
  }
  if (identical(term[[1]], quote(`::`))) term[[3]] else as.call(lapply(term, without_packages))
}

formula_text <- function(formula, constants = list()) {
  if (!is.language(formula)) {
    return(formula)
  }
  term <- do.call(substitute, list(without_packages(formula), constants))
  deparse1(term, backtick = TRUE, control = "digits17")
}

# Without its environment, which would be saved along with a fit.
bare_formula <- function(formula) {
  if (!is.null(formula)) stats::as.formula(formula_text(formula), globalenv())
}

# As in R, a name that is no column is looked up where the formula was written.
outside_values <- function(formula, data) {
  if (!inherits(formula, "formula") || !is.data.frame(data)) {
    return(list())
  }
  wanted <- setdiff(all.vars(formula), c(names(data), "."))
  found <- mget(wanted, environment(formula), inherits = TRUE, ifnotfound = list(NULL))
  Filter(function(value) is.atomic(value) && length(value), found)
}

warn_of_contrasts <- function(formula, data) {
  used <- if (is.language(formula)) all.vars(formula[[length(formula)]])
  for (name in if ("." %in% used) names(data) else intersect(used, names(data))) {
    if (!is.null(attr(data[[name]], "contrasts"))) {
      warn("The contrasts of \"", name, "\" are not used: each level is compared with the first.")
    }
  }
}

# Gives the table to upload and the job's `model`. `weights` and `subset` are quosures.
prepare_model <- function(formula, data, family, options, weights, subset) {
  if (is.character(formula)) formula <- stats::as.formula(formula, emptyenv())
  frame <- if (is.data.frame(data)) data
  outside <- outside_values(formula, data)
  is_column <- lengths(outside) == NROW(frame)
  for (name in names(outside)[is_column]) data[[name]] <- outside[[name]]
  warn_of_contrasts(formula, frame)

  weights_name <- if (rlang::quo_is_symbol(weights)) rlang::as_name(weights)
  if (!isTRUE(weights_name %in% names(frame))) {
    weights_name <- rlang::eval_tidy(weights, frame)
    if (is.numeric(weights_name)) {
      data <- need_frame(data, "weights")
      data[[".weight"]] <- weights_name
      weights_name <- ".weight"
    }
  }
  kept <- rlang::eval_tidy(subset, frame)
  if (is.logical(kept)) kept <- kept & !is.na(kept)
  if (!is.null(kept)) data <- as.data.frame(need_frame(data, "subset"))[kept, , drop = FALSE]

  if (!is.null(options[["formulas"]])) options$formulas <- lapply(options$formulas, formula_text)
  if (!is.null(options[["reference"]])) options$reference <- as.list(options$reference)
  list(data = data,
       model = c(family_fields(family, formula, options), options,
                 list(formula = formula_text(formula, outside[!is_column]),
                      weights = weights_name)))
}

need_frame <- function(data, argument) {
  if (!is.data.frame(data)) fail("`", argument, "` needs a data frame, not an uploaded dataset.")
  data
}
