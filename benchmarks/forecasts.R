# The peers' forecasts, for benchmarks/forecasts.py. Each line of the standard input has m, then the
# sizes of a spectrum, then their counts. Each line of the output has the new tables and their 95%
# interval, by iNEXT and then by preseqR, with NA where one fails.
set.seed(0)

by_inext <- function(spectrum, end) {
    found <- iNEXT::estimateD(rep(spectrum[, 1], spectrum[, 2]), q = 0, base = "size", level = end)
    c(found$qD, found$qD.LCL, found$qD.UCL)
}

by_preseqr <- function(spectrum, end) {
    fold <- end / sum(spectrum[, 1] * spectrum[, 2])
    curves <- preseqR::preseqR.rSAC.bootstrap(spectrum)
    c(curves$f(fold), curves$lb(fold), curves$ub(fold))
}

for (line in readLines("stdin")) {
    numbers <- scan(text = line, quiet = TRUE)
    spectrum <- matrix(numbers[-1], ncol = 2)
    end <- numbers[1] + sum(spectrum[, 1] * spectrum[, 2])
    for (peer in c(by_inext, by_preseqr)) {
        tables <- tryCatch(peer(spectrum, end), error = function(e) rep(NA, 3))
        cat(format(tables - sum(spectrum[, 2]), digits = 12), "")
    }
    cat("\n")
}
