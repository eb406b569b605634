"""The manual, as package data. `goldenspec explain CODE` prints from it."""
