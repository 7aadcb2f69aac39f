"""Kim et al. 2022: augment difficult, but not too different."""
