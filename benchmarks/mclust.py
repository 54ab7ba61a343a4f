"""R's mclust as a peer. On Debian it is the package r-cran-mclust."""

import shutil
import subprocess
from functools import cache

import numpy as np

_TIME_THE_CHOICE = """
suppressMessages(library(mclust))
x <- as.matrix(read.table(file("stdin")))
choose <- function() Mclust(x, G = 1:6, modelNames = if (ncol(x) == 1) "V" else "VVV", verbose = FALSE)
set.seed(0)
times <- c()
while (sum(times) < 1.5 && length(times) < 15) {
  began <- Sys.time()
  found <- choose()
  times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
}
cat(median(if (length(times) > 1) times[-1] else times), found$G, sprintf("%.4f", found$loglik))
"""
_CHOOSE_BY_ICL = """
suppressMessages(library(mclust))
x <- as.matrix(read.table(file("stdin")))
set.seed(0)
model <- if (ncol(x) == 1) "V" else "VVV"
icl <- mclustICL(x, G = 1:9, modelNames = model, verbose = FALSE)
cat(Mclust(x, G = which.max(icl[, 1]), modelNames = model, verbose = FALSE)$classification)
"""


@cache
def is_installed() -> bool:
    probe = ["Rscript", "-e", "library(mclust)"]
    return bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0


def run(script: str, x: np.ndarray) -> list[str]:
    """The words that an R script prints, given the rows on its input."""
    rows = "\n".join(" ".join(map(repr, row)) for row in x.reshape(len(x), -1).tolist())
    return subprocess.run(
        ["Rscript", "-e", script], input=rows, capture_output=True, text=True, check=True
    ).stdout.split()


def classes_by_icl(x: np.ndarray) -> np.ndarray:
    """Each row's component, with their number chosen by the integrated completed likelihood."""
    return np.array(run(_CHOOSE_BY_ICL, x), int)


def choose(x: np.ndarray) -> tuple[float, int, float]:
    """Seconds, as `timing.timed` takes them and without R's launch; the K chosen; and its log-likelihood."""
    seconds, k, log_likelihood = run(_TIME_THE_CHOICE, x)
    return float(seconds), int(k), float(log_likelihood)
