# Usage: Rscript trials.R FOLDER PEER
# Reads FOLDER/table.csv. Prints the processor seconds, the estimate and its standard error.
arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(arguments[2], character.only = TRUE))
table <- read.csv(file.path(arguments[1], "table.csv"), stringsAsFactors = TRUE, na.strings = "")
set.seed(0)

repeated_measures <- function() {
  fit <- mmrm(score ~ visit * (before + treated) + us(visit | id), data = table)
  last <- paste0("visit", tail(levels(table$visit), 1), ":treated")
  effect <- df_1d(fit, as.numeric(names(coef(fit)) %in% c("treated", last)))
  c(effect$est, effect$se)
}

chained_equations <- function() {
  tables <- mice(table, m = 20, printFlag = FALSE)
  effect <- summary(pool(with(tables, lm(outcome ~ treated + before))))[2, ]
  c(effect$estimate, effect$std.error)
}

path_model <- function() {
  paths <- "
    confidence_T1 ~ a * treated + depression_T0 + hardship_T0 + female + age
    depression_T2 ~ b * confidence_T1 + treated + depression_T0 + hardship_T0 + female + age
    indirect := a * b"
  effect <- tail(parameterEstimates(sem(paths, table, se = "bootstrap", bootstrap = 200)), 1)
  c(effect$est, effect$se)
}

analysis <- switch(
  arguments[2], mmrm = repeated_measures, mice = chained_equations, lavaan = path_model
)
# A first call of mmrm loads more code, so it gets the best of five, as we do.
seconds <- Inf
for (attempt in seq_len(if (arguments[2] == "mmrm") 5 else 1)) {
  used <- system.time(found <- analysis())
  seconds <- min(seconds, used[["user.self"]] + used[["sys.self"]])
}
cat(seconds, found)
