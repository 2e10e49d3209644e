# The usual disease map in mgcv: a covariate, a smooth of position, and an effect for each area.
# Arguments: the table to read, the table to write, the family, and gam or bam.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(mgcv))
areas <- read.csv(arguments[1])
areas$area <- factor(seq_len(nrow(areas)))
surveyed <- !is.na(areas$cases)
seen <- droplevels(areas[surveyed, ])
family <- get(arguments[3])()
model <- if (family$family == "poisson") {
  cases ~ offset(log(size)) + covariate + s(x, y) + s(area, bs = "re")
} else {
  cbind(cases, size - cases) ~ covariate + s(x, y) + s(area, bs = "re")
}
areas$size <- 1
areas$area[!surveyed] <- seen$area[1]
areas <- droplevels(areas)

estimate <- function() {
  fit <- if (arguments[4] == "bam") {
    bam(model, family, seen, discrete = TRUE)
  } else {
    gam(model, family, seen, method = "REML")
  }
  link <- predict(fit, areas, se.fit = TRUE)
  link$fit[!surveyed] <- predict(fit, areas, exclude = "s(area)")[!surveyed]
  link
}
seconds <- system.time(link <- estimate())[["elapsed"]]
margin <- ifelse(surveyed, qnorm(0.975) * link$se.fit, NA)
write.csv(
  data.frame(
    estimate = family$linkinv(c(link$fit)),
    lower = family$linkinv(c(link$fit - margin)),
    upper = family$linkinv(c(link$fit + margin)),
    seconds = seconds
  ),
  arguments[2],
  row.names = FALSE
)
