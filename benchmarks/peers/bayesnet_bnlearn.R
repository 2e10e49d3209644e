# Usage: Rscript bayesnet_bnlearn.R FOLDER KIND METHOD
# Reads FOLDER/table.csv and FOLDER/forbidden.csv, writes FOLDER/arcs.csv, prints the seconds taken.
suppressPackageStartupMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
inside <- function(name) file.path(arguments[1], name)
classes <- if (arguments[2] == "discrete") "factor" else "numeric"
table <- read.csv(inside("table.csv"), colClasses = classes, na.strings = "", check.names = FALSE)
forbidden <- read.csv(inside("forbidden.csv"), colClasses = "character")
settings <- if (nrow(forbidden)) list(blacklist = forbidden) else list()

set.seed(0)
used <- system.time(graph <- switch(
  arguments[3],
  default = structural.em(table, maximize.args = settings),
  parents = structural.em(table, maximize.args = settings, impute = "parents"),
  tabu = do.call(tabu, c(list(table), settings))
))
write.csv(arcs(graph), inside("arcs.csv"), row.names = FALSE)
cat(used[["user.self"]] + used[["sys.self"]])
