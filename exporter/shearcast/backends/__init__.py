"""Model -> files. Each format's module has `generate(model, options) -> Artifact`."""
