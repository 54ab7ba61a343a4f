"""Which components of a fit form one group."""
