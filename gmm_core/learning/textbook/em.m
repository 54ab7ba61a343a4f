function [w, mu, sd] = em(x, w, mu, sd, tol)  % x is a column; w, mu and sd are rows
  previous = -Inf;
  for iteration = 1:1000
    % E step, in logarithms so that a far point cannot underflow
    log_p = log(w ./ (sd * sqrt(2 * pi))) - (x - mu).^2 ./ (2 * sd.^2);
    top = max(log_p, [], 2);
    log_total = top + log(sum(exp(log_p - top), 2));
    if sum(log_total) - previous < tol, break; end
    r = exp(log_p - log_total);  previous = sum(log_total);
    % M step: weighted averages. The sd is about the new mean.
    n = sum(r, 1);
    w = n / numel(x);  mu = sum(r .* x, 1) ./ n;
    sd = sqrt(sum(r .* (x - mu).^2, 1) ./ n);
  end
end
