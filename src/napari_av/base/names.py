"""The alternatives of each stage, by name. Free of imports, so that `--help` can list them."""

from typing import Literal

VesselSource = Literal["network", "orientation-score"]
LandmarkSource = Literal["network", "psef"]
PaperMethod = Literal["ga-lda", "profile-mlp", "profile-svm", "roi-mlp", "roi-svm"]
Method = Literal["network", PaperMethod]
Selection = Literal["genetic", "forward", "backward", "pca", "none"]
Kernel = Literal["rbf", "linear", "poly", "sigmoid"]
