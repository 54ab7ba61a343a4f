"""Everything that the dashboard shows follows from one frozen Experiment, which is also the share link."""
