"""The results `Run`, `Fit` and `Choice`, and what is said and saved of them."""
