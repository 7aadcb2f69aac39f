"""Reading labelled texts and splitting them. Importing this package does not import pandas."""
