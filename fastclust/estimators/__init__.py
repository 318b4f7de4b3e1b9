"""The thin scikit-learn faces of the two methods."""
