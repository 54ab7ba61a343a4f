"""The study of starts: where plain EM ends, from where, and how often."""
