"""The page at GET /, on which a developer tries requests and gets their tools right."""
