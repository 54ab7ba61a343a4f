"""What a mixture is: its parameters, its density, samples from it, and histograms as data."""
