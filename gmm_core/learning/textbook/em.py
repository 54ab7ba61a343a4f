import numpy as np


def em(x: np.ndarray, w: np.ndarray, mu: np.ndarray, sd: np.ndarray, tol: float = 1e-6) -> tuple[np.ndarray, ...]:
    x, previous = x[:, None], -np.inf
    for _ in range(1000):
        # E step, in logarithms so that a far point cannot underflow
        log_p = np.log(w / (sd * np.sqrt(2 * np.pi))) - (x - mu) ** 2 / (2 * sd**2)
        log_total = np.logaddexp.reduce(log_p, axis=1, keepdims=True)
        if log_total.sum() - previous < tol:
            break
        r, previous = np.exp(log_p - log_total), log_total.sum()
        # M step: weighted averages. The sd is about the new mean.
        n = r.sum(axis=0)
        w, mu = n / len(x), (r * x).sum(axis=0) / n
        sd = np.sqrt((r * (x - mu) ** 2).sum(axis=0) / n)
    return w, mu, sd
