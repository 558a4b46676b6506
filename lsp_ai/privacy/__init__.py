"""Which files may never reach a model: by their names, by ignore rules, and by the settings."""
