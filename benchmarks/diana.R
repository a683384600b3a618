# Times DIANA of the cluster package, from a matrix of rows to the hierarchy.
# Argument: a CSV file of numbers with no header. Prints the seconds, and then the heights.

library(cluster)
rows <- as.matrix(read.csv(commandArgs(trailingOnly = TRUE)[1], header = FALSE))
times <- system.time(tree <- diana(rows, keep.diss = FALSE, keep.data = FALSE))
# It runs on one thread, so its CPU time is what it would take on an idle machine.
seconds <- times[["user.self"]] + times[["sys.self"]]
cat(sprintf("%.17g\n", c(seconds, sort(tree$height))), sep = "")
