# Times arules from a list of baskets to its rules with one consequent.
# Arguments: a file with a basket on each line and tabs between items, the minimum count, and the
# confidence. Prints the seconds, the number of rules and the sum of their counts.

suppressMessages(library(arules))
arguments <- commandArgs(trailingOnly = TRUE)
baskets <- lapply(strsplit(readLines(arguments[1]), "\t", fixed = TRUE), unique)
settings <- list(
  support = (as.numeric(arguments[2]) - 0.5) / length(baskets),
  confidence = as.numeric(arguments[3]),
  minlen = 2,
  maxlen = 100,
  maxtime = 0
)
mine <- function(baskets, settings = NULL) {
  apriori(as(baskets, "transactions"), parameter = settings, control = list(verbose = FALSE))
}

# The first call loads code.
invisible(mine(list(c("a", "b"))))
seconds <- system.time(rules <- mine(baskets, settings))[["elapsed"]]
cat(sprintf("%.3f %d %.0f\n", seconds, length(rules), sum(as.numeric(quality(rules)$count))))
