# The three comparisons of effect_on_steps at lag 1, from the same two tables, with fixest.
suppressMessages(library(fixest))
setFixest_nthreads(1)
folder <- commandArgs(TRUE)[1]
messages <- read.csv(file.path(folder, "messages.csv"), colClasses = c(date = "Date"))
steps <- read.csv(file.path(folder, "steps.csv"), colClasses = c(date = "Date"))

analyse <- function() {
  # Tables of people by days, with a margin, make every lag one look-up.
  people <- unique(steps$person)
  n <- length(people)
  origin <- as.integer(min(steps$date, messages$date)) - 12
  width <- as.integer(max(steps$date, messages$date)) - origin + 4
  person <- match(steps$person, people)
  day <- as.integer(steps$date) - origin
  at <- person + n * day
  inbox <- match(messages$receiver, people) + n * (as.integer(messages$date) - origin)
  count <- tabulate(inbox, n * width)
  grid <- function(values) replace(matrix(NA_real_, n, width), at, values)
  zero <- function(x) replace(x, is.na(x), 0)

  excess <- grid(steps$steps)
  n_days <- rowSums(!is.na(excess))
  standing <- (t(apply(excess, 1, rank, ties.method = "min", na.last = "keep")) - 0.5) / n_days
  excess <- excess - rowMeans(excess, na.rm = TRUE)
  week <- rowMeans(sapply(4:10, function(k) excess[at - n * k]), na.rm = TRUE)
  d <- data.frame(steps = steps$steps, person, day, routine = person * 7 + day %% 7)
  for (k in 1:4) {
    recent <- if (k < 4) excess[at - n * k] else week
    d[[paste0("steps", k)]] <- zero(recent)
    d[[paste0("gap", k)]] <- as.numeric(is.na(recent))
    d[[paste0("ago", k)]] <- count[at - n * k]
  }
  d$unseen <- d$ago1 * d$gap1
  d$later2 <- count[at + 2 * n]
  d$later3 <- count[at + 3 * n]
  d$earlier <- rowSums(sapply(5:11, function(k) count[at - n * k]))
  d$standing <- zero(standing[at - n] - 0.5)
  d$product <- d$steps1 * (rowSums(matrix(count, n)) / n_days)[person]

  # One call, so that fixest removes the fixed effects only once.
  fits <- feols(
    steps ~ ago1 + ago2 + ago3 + ago4 + ..controls + sw0(later2 + later3) | routine + day,
    d, cluster = ~person, ssc = ssc(K.adj = FALSE), fixef.rm = "none", notes = FALSE
  )
  errors <- lapply(1:2, function(i) {
    list(vcov(fits[[i]]), vcov(fits[[i]], cluster = ~day, ssc = ssc(K.adj = FALSE)))
  })
  t(mapply(function(i, subtracted) {
    others <- grepl(subtracted, names(coef(fits[[i]])))
    weight <- (names(coef(fits[[i]])) == "ago1") - others / max(sum(others), 1)
    variance <- max(sapply(errors[[i]], function(v) weight %*% v %*% weight))
    c(estimate = sum(weight * coef(fits[[i]])), standard_error = sqrt(variance))
  }, c(1, 2, 1), c("nothing", "later", "ago[234]")))
}

setFixest_fml(..controls = c(paste0("steps", 1:4), paste0("gap", 1:4), "standing", "product", "earlier", "unseen"))
seconds <- Inf
for (run in 1:(if (nrow(steps) < 1e6) 3 else 1)) {
  seconds <- min(seconds, system.time(found <- analyse())[["elapsed"]])
}
write.csv(data.frame(found, seconds), row.names = FALSE)
